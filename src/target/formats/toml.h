// toml++, without its assertions. Bad input such as `[=` breaks one that a release build turns into an
// assumption, just before the parser reports that input properly.
#pragma once

#pragma push_macro("NDEBUG")
#undef NDEBUG
#define TOML_ASSERT(condition) static_assert(true)
#include <toml++/toml.h>
#pragma pop_macro("NDEBUG")
