#include "cli/completion.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <vector>

#include "fail.h"
#include "job/rule_list.h"
#include "passes/pipeline.h"
#include "target/load.h"

namespace onnx_rewrite::cli {
namespace {

constexpr std::string_view kBashScript = R"sh(# shellcheck shell=bash
_onnx_rewrite() {
  local before=("${COMP_WORDS[@]:1:COMP_CWORD-1}") kind line
  # Bash makes three words of --name=value.
  [[ $3 != = ]] || before=("${COMP_WORDS[@]:1:COMP_CWORD-2}")
  COMPREPLY=()
  {
    read -r kind
    while IFS= read -r line; do COMPREPLY+=("${line%%$'\t'*}"); done
  } < <("${1/#\~/$HOME}" "${before[@]}" --complete-word "$2" 2>/dev/null)
  [[ $kind != words ]] || return 0
  compopt -o default -o filenames
  ((${#COMPREPLY[@]} == 0)) || mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
}
complete -F _onnx_rewrite onnx-rewrite
)sh";

constexpr std::string_view kZshScript = R"sh(#compdef onnx-rewrite
_onnx-rewrite() {
  local -a before=("${(@Q)words[2,CURRENT-1]}") answer offers
  local result=1
  if [[ $PREFIX == --*=* ]]; then
    before+=("${PREFIX%%=*}")
    compset -P 1 '*='
  fi
  answer=("${(@f)$("${${(Q)words[1]}/#\~/$HOME}" "${before[@]}" --complete-word "$PREFIX" 2>/dev/null)}")
  offers=("${(@)${(@)answer[2,-1]//:/\\:}/$'\t'/:}")
  _describe onnx-rewrite offers && result=0
  [[ $answer[1] != words ]] && _files && result=0
  return result
}
if [[ $funcstack[1] == _onnx-rewrite ]]; then
  _onnx-rewrite "$@" # Loaded from fpath, at the first Tab.
else
  compdef _onnx-rewrite onnx-rewrite
fi
)sh";

std::string completion_answer(bool with_files, std::span<const Offer> offers, std::string_view typed) {
  std::string answer = with_files ? "files\n" : "words\n";
  for (const Offer& offer : offers) {
    if (offer.word.starts_with(typed)) answer += fmt::format("{}\t{}\n", offer.word, offer.help);
  }
  return answer;
}

/// The last item of a list of passes or rules.
template <typename Entries>
std::string complete_list(const Entries& entries, std::string_view typed) {
  const std::string_view earlier = typed.substr(0, typed.rfind(',') + 1);
  std::vector<Offer> offers;
  offers.reserve(entries.size());
  for (const auto& entry : entries)
    offers.push_back({fmt::format("{}{}", earlier, entry.name), std::string(entry.summary)});
  return completion_answer(false, offers, typed);
}

/// In a placeholder such as `auto|FILE`, a word in lower case stands for itself.
std::string complete_value(const Offer& option, std::string_view typed) {
  if (option.word == "--only") return complete_list(all_passes(), typed);
  if (option.word == "--skip-rule") return complete_list(list_rules({}), typed);
  std::vector<Offer> offers;
  if (option.word == "--target") {
    for (const BuiltInProfile& profile : built_in_profiles()) offers.push_back({std::string(profile.name)});
  }
  bool with_files = false;
  for (const std::string_view form : absl::StrSplit(option.placeholder, '|')) {
    with_files |= form == "FILE" || form == "PATH" || form == "DIR";
    if (form == absl::AsciiStrToLower(form)) offers.push_back({std::string(form)});
  }
  return completion_answer(with_files, offers, typed);
}

}  // namespace

std::string_view completion_script(std::string_view shell) {
  if (absl::EqualsIgnoreCase(shell, "bash")) return kBashScript;
  if (absl::EqualsIgnoreCase(shell, "zsh")) return kZshScript;
  fail(ErrorKind::kUsage, "--completion: '{}' is neither bash nor zsh", shell);
}

bool is_completion_request(std::span<const std::string> arguments) {
  return arguments.size() >= 2 && arguments[arguments.size() - 2] == "--complete-word";
}

std::string complete(std::span<const std::string> arguments, std::span<const Offer> options,
                     std::span<const Offer> commands) {
  const std::string& typed = arguments.back();
  const auto before = arguments.first(arguments.size() - 2);
  if (!before.empty()) {
    const auto option = std::ranges::find(options, before.back(), &Offer::word);
    if (option != options.end() && !option->placeholder.empty()) return complete_value(*option, typed);
  }
  if (typed.starts_with('-')) return completion_answer(false, options, typed);
  return completion_answer(true, before.empty() ? commands : commands.first(0), typed);
}

}  // namespace onnx_rewrite::cli
