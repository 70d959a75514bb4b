#include "tests/support/transaction_shapes.h"

#include <array>

namespace binrelay::test {
namespace {

constexpr EventType kDeleteFile{11}, kBeginLoadQuery{17}, kExecuteLoadQuery{18};
constexpr EventType kCompressedWriteRows{166};
constexpr std::array<Bytes, 3> kTables = {"orders", "customers", "stock"};

// Every table is (BIGINT NOT NULL, LONGBLOB NOT NULL).
class Drafter {
 public:
  Drafter(const ShapeInput& input, Random& random) : input_(input), random_(random) {}

  Drafts Run(Shape shape) {
    Write(shape);
    return std::move(drafts_);
  }

 private:
  enum class Change { kInsert, kUpdate, kDelete };

  Drafter& Write(Shape shape) {
    switch (shape) {
      case Shape::kRows:
        return Begin().Rows().Commit();
      case Shape::kLarge:
        return Begin().LargeRows().Commit();
      case Shape::kNonTransactional:
        return Begin().Rows().Query("COMMIT");
      case Shape::kDdl:
        return Query("ALTER TABLE orders COMMENT 'BEGIN'");
      case Shape::kDdlWithVariables:
        return Variables().Query("CREATE TABLE draw SELECT RAND(), @v");
      case Shape::kCreateSelect:
        return Begin().CreateTable().Rows().Commit();
      case Shape::kXaPrepare:
        return XaStart().Rows().XaEnd(false);
      case Shape::kXaDecision:
        return Xa(random_.OneIn(3) ? "ROLLBACK" : "COMMIT");
      case Shape::kXaOnePhase:
        return is_mysql() ? XaStart().Rows().XaEnd(true) : Rows().Commit();
      case Shape::kSavepoints:
        return Begin().Rows().Query("SAVEPOINT `s`").Rows().Query("ROLLBACK TO `s`").Commit();
      case Shape::kRollback:
        return Begin().Query("DELETE FROM stock").Query("ROLLBACK");
      case Shape::kEmpty:
        return Begin().Query("COMMIT");
      case Shape::kStatement:
        return Begin().Intvar().Variables().Query("INSERT INTO stock SELECT RAND(), @v").Commit();
      case Shape::kLoadData:
        return Begin().LoadData().Commit();
      case Shape::kRowsQuery:
        return Begin().AnnotatedRows().Commit();
      case Shape::kCompressed:
        return Begin().CompressibleRows().Commit().Pack();
      case Shape::kCompressedDdl:
        return CompressedQuery("ALTER TABLE stock COMMENT '" + random_.Text(300) + "'");
      case Shape::kCompressedXaPrepare:
        return XaStart().CompressibleRows().XaEnd(false).Pack();
      case Shape::kIncident:
        break;
    }
    Add(EventType::kIncident).U16(1).U8(4).Raw("lost");
    return *this;
  }

  bool is_mysql() const { return input_.flavor == Flavor::kMySql; }
  ByteWriter Add(EventType type) { return ByteWriter(drafts_.emplace_back(Draft{type}).body); }
  Drafter& Add(Draft draft) {
    drafts_.push_back(std::move(draft));
    return *this;
  }

  Drafter& Query(Bytes sql) { return Add(QueryDraft(sql)); }
  Drafter& Begin() { return is_mysql() ? Query("BEGIN") : *this; }
  Drafter& Commit() { return Add(XidDraft(input_.xid)); }
  Drafter& Xa(const std::string& verb) { return Query("XA " + verb + " " + input_.xa.ToString()); }
  Drafter& XaStart() { return is_mysql() ? Xa("START") : *this; }
  Drafter& XaEnd(bool one_phase) { return Xa("END").Add(XaPrepareDraft(input_.xa, one_phase)); }

  Drafter& CreateTable() {
    const std::string sql = "CREATE TABLE `copy` (`id` bigint, `note` longblob)";
    return Query(is_mysql() ? sql + " START TRANSACTION" : sql);
  }

  Drafter& Intvar() {
    Add(EventType::kIntvar).U8(2).U64(random_.Below(1000));
    return *this;
  }

  Drafter& Variables() {
    Add(EventType::kRand).Raw(random_.Noise(16));
    Add(EventType::kUserVar).U32(1).Raw("v").U8(1);  // NULL.
    return *this;
  }

  Drafter& LoadData() {
    Add(kBeginLoadQuery).U32(1).Raw(random_.Text(80));
    if (random_.OneIn(3)) {
      Add(kDeleteFile).U32(1);
      return *this;
    }
    const std::string query = QueryDraft("LOAD DATA INFILE 'f' INTO TABLE stock").body;
    ByteWriter out = Add(kExecuteLoadQuery);
    out.Raw(query.substr(0, 13)).U32(1).U32(9).U32(25).U8(0).Raw(query.substr(13));
    return *this;
  }

  std::uint64_t MapTable() {
    const std::size_t table = random_.Below(kTables.size());
    ByteWriter out = Add(EventType::kTableMap);
    out.Fixed(90 + table, 6).U16(1).U8(4).CString("shop");
    out.U8(kTables[table].size()).CString(kTables[table]).U8(2).U8(8).U8(252).U8(1).U8(4).U8(0);
    return 90 + table;
  }

  void AddRow(std::uint64_t table, Change change, std::size_t note_bytes, bool is_last) {
    const EventType insert = is_mysql() ? EventType::kWriteRows : EventType::kWriteRowsV1;
    ByteWriter out =
        Add(static_cast<EventType>(static_cast<int>(insert) + static_cast<int>(change)));
    out.Fixed(table, 6).U16(is_last ? 1 : 0);
    if (is_mysql()) out.U16(2);
    const std::size_t images = change == Change::kUpdate ? 2 : 1;
    out.U8(2).Raw(std::string(images, '\3'));
    const std::uint64_t id = random_.Below(100'000);
    std::string note = random_.Text(note_bytes);
    for (std::size_t i = 0; i < images; ++i) {
      out.U8(0).U64(id).U32(note.size()).Raw(note);
      note += " paid";
    }
  }

  Drafter& Rows() {
    for (auto left = random_.Between(1, 3); left > 0; --left) {
      if (!is_mysql()) Add(EventType::kAnnotateRows).Raw("CALL checkout()");
      const std::uint64_t table = MapTable();
      const auto change = static_cast<Change>(random_.Below(3));
      AddRow(table, change, random_.Below(120), true);
    }
    return *this;
  }

  Drafter& LargeRows() {
    const std::uint64_t table = MapTable();
    for (std::size_t left = input_.large_bytes; left > 0;) {
      const std::size_t bytes = random_.Between(1, left);
      left -= bytes;
      AddRow(table, Change::kInsert, bytes, left == 0);
    }
    return *this;
  }

  Drafter& AnnotatedRows() {
    if (!is_mysql()) return Rows();
    Add(EventType::kRowsQuery).U8(6).Raw("COMMIT");  // Only a Query's text can end a transaction.
    const std::uint64_t table = MapTable();
    ByteWriter out = Add(EventType::kPartialUpdateRows);
    out.Fixed(table, 6).U16(1).U16(2).U8(2).U8(1).U8(1).U8(0).U64(7).U8(0).U8(0).U64(8);
    return *this;
  }

  Drafter& CompressibleRows() {
    AddRow(MapTable(), Change::kInsert, 400, true);
    if (!is_mysql())
      drafts_.back() = CompressedDraft(kCompressedWriteRows, drafts_.back().body, 10);
    return *this;
  }

  Drafter& CompressedQuery(const std::string& sql) {
    if (is_mysql()) return Query(sql);
    const std::string body = QueryDraft(sql).body;
    return Add(CompressedDraft(EventType::kCompressedQuery, body, body.size() - sql.size()));
  }

  Drafter& Pack() {
    if (is_mysql()) drafts_ = {PayloadDraft(drafts_)};
    return *this;
  }

  const ShapeInput& input_;
  Random& random_;
  Drafts drafts_;
};

}  // namespace

Drafts DraftShape(Shape shape, const ShapeInput& input, Random& random) {
  return Drafter(input, random).Run(shape);
}

std::uint8_t MariaDbFlags(Shape shape) {
  switch (shape) {
    case Shape::kNonTransactional:
    case Shape::kRollback:
      return 0x08;
    case Shape::kDdl:
    case Shape::kDdlWithVariables:
    case Shape::kCompressedDdl:
      return 0x29;
    case Shape::kCreateSelect:
      return 0x28;
    case Shape::kXaPrepare:
    case Shape::kCompressedXaPrepare:
      return 0x4c;
    case Shape::kXaDecision:
      return 0x8d;
    default:
      return 0x0c;
  }
}

}  // namespace binrelay::test
