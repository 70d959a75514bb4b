#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apply/dialect/target.h"
#include "apply/migrate/import/datum.h"

namespace binrelay {

// Rows for LOAD DATA LOCAL, which a server takes faster than INSERTs. It would turn an error into a
// warning and go on, so any warning fails the batch with kRowFileRefused. The caller then sends the
// rows again as INSERTs, which either work or give the real error.
class RowFile {
 public:
  struct Column {
    const TargetColumn* target = nullptr;
    std::string charset;  // Of its values of the kind kText.
  };

  // Nothing unless the target allows it, and reads all these columns as it would in an INSERT.
  static std::optional<RowFile> Make(const Target& target, const TargetTable& table,
                                     const TableName& into, const std::vector<Column>& columns);

  // Returns false, and adds nothing, if a value needs an INSERT.
  bool Add(const std::vector<Datum>& row);
  std::size_t size() const { return text_.size(); }
  SqlStatement Take();

 private:
  enum class Form { kInteger, kDecimal, kFloating, kTemporal, kText, kBytes };
  struct Field {
    Form form = Form::kText;
    bool nullable = false;
    bool is_utf8 = false;  // Otherwise only ASCII means the same in the file.
  };

  static std::optional<Field> FieldFor(const Column& column);
  static bool Fits(const Datum& datum, Field field);

  std::vector<Field> fields_;
  std::string sql_;
  std::string text_;
  std::uint64_t rows_ = 0;
};

}  // namespace binrelay
