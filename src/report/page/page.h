// A report for people, whatever the format. Every string is plain text, which the format escapes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "report/json_fwd.h"
#include "report/layout.h"
#include "rewrite/sketch.h"

namespace onnx_rewrite {

struct Table {
  Row head;  ///< Empty for a list of names and values.
  std::vector<Row> rows;
};

/// A table that is closed until the reader opens it.
struct Folded {
  std::string summary;
  Table table;
};

struct OperatorCount {
  std::string op;
  int64_t before = 0;
  std::optional<int64_t> after;
};

using Chart = std::vector<OperatorCount>;

/// The short form has only the tables and the chart.
using Block = std::variant<Table, Folded, Chart, Example>;

struct Section {
  std::string heading;
  std::vector<Block> blocks;
};

struct Page {
  std::string title;
  bool has_succeeded = false;
  std::string outcome;
  std::vector<Section> sections;
};

/// Made from the JSON report, so that a page says nothing that a script cannot read.
Page page_of(const Json& report);

/// One file that loads nothing and runs nothing.
std::string to_html(const Page& page);

/// The short form, for a job summary.
std::string to_markdown(const Page& page);

}  // namespace onnx_rewrite
