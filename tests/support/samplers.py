"""Bilinear sampling of a 5 x 6 image, written out as exporters of deformable convolution write it."""

CONSTANTS = """<float one = {1}, float three = {3}, int64 zero = {0}, int64 step = {1}, int64 bottom = {4},
  int64 right = {5}, int64 width = {6}, int64[3] planes = {2, 3, 30}, int64[3] wide = {2, 3, 7}>"""


def axis(name, last):
    return f"""{name}_at = Mul ({name}, three)  {name}_floor = Floor ({name}_at)
      {name}_weight1 = Sub ({name}_at, {name}_floor)  {name}_weight0 = Sub (one, {name}_weight1)
      {name}_low = Cast <to = 7> ({name}_floor)  {name}_high = Add ({name}_low, step)
      {name}0 = Clip ({name}_low, zero, {last})  {name}1 = Clip ({name}_high, zero, {last})
    """


def blend(signature, prelude, gather):
    corners = "".join(
        f"""{gather.format(v=v, u=u, at=f"{v}{u}")}
          weight{v}{u} = Mul (v_weight{v}, u_weight{u})  term{v}{u} = Mul (weight{v}{u}, pixels{v}{u})
        """
        for v in (0, 1)
        for u in (0, 1)
    )
    total = "top = Add (term00, term01)  low = Add (term10, term11)  y = Add (top, low)"
    return f"g {signature} {CONSTANTS} {{ {prelude}\n{axis('v', 'bottom')}{axis('u', 'right')}{corners}{total} }}"


SAMPLERS = {
    "gather-nd": blend(
        "(float[2, 3, 5, 6] x, float[2, 7, 1] v, float[2, 7, 1] u) => (float[2, 7, 3] y)",
        "image = Transpose <perm = [0, 2, 3, 1]> (x)",
        "pairs{at} = Concat <axis = 2> (v{v}, u{u})  pixels{at} = GatherND <batch_dims = 1> (image, pairs{at})",
    ),
    "gather-elements": blend(
        "(float[2, 3, 5, 6] x, float[2, 1, 7] v, float[2, 1, 7] u) => (float[2, 3, 7] y)",
        "image = Reshape (x, planes)",
        """rows{at} = Mul (v{v}, width)  flat{at} = Add (rows{at}, u{u})  all{at} = Expand (flat{at}, wide)
          pixels{at} = GatherElements <axis = 2> (image, all{at})""",
    ),
}
