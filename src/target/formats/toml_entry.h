// Typed reads of a TOML file. Each throws a usage error that names the line.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "target/formats/toml.h"

namespace onnx_rewrite {

/// Such as `mine.toml, line 7`.
std::string place_of(const toml::source_region& region);

/// A value of the file, with the key that it is under.
struct TomlEntry {
  std::string_view key;
  const toml::node* node = nullptr;

  explicit operator bool() const { return node != nullptr; }
  std::string place() const { return place_of(node->source()); }

  [[noreturn]] void reject(std::string_view cause) const;

  std::string text() const;
  bool flag() const;
  int64_t number(int64_t least) const;

  /// A text or a whole number, as text.
  std::string word() const;
  std::vector<std::string> words() const;

  /// The index of its text, in any case, among `choices`.
  size_t choice(std::string_view kind, std::span<const std::string_view> choices) const;

  std::vector<TomlEntry> items() const;

  /// None if the entry is absent.
  std::vector<TomlEntry> members() const;

  /// The tables under `[[key]]`, if any.
  std::vector<TomlEntry> groups() const;
};

/// Hands out a table's entries, and then objects to those that nobody asked for.
class TomlFields {
 public:
  explicit TomlFields(TomlEntry table) : table_(table), entries_(table.members()) {}

  TomlEntry operator[](std::string_view key);

  /// Call it after `finish`, so that a misspelt key is named as that.
  TomlEntry required(std::string_view key);

  /// `more` are the keys that have not been asked for yet.
  void finish(std::initializer_list<std::string_view> more = {});

 private:
  TomlEntry table_;
  std::vector<TomlEntry> entries_;
  std::vector<std::string_view> asked_;
};

}  // namespace onnx_rewrite
