#include "apply/dialect/plan/reserved_words.h"

#include "apply/schema/names.h"

namespace binrelay {

bool MayBeReservedElsewhere(std::string_view word, schema::ServerVersion source) {
  constexpr std::string_view kOfMySql8 =
      "CUBE CUME_DIST DENSE_RANK EMPTY FIRST_VALUE FUNCTION GROUPING GROUPS JSON_TABLE LAG "
      "LAST_VALUE LATERAL LEAD NTH_VALUE NTILE OF PERCENT_RANK RANK ROW SYSTEM";
  constexpr std::string_view kOfMySql8AndMariaDb =
      "EXCEPT INTERSECT OVER RECURSIVE ROWS ROW_NUMBER WINDOW";
  constexpr std::string_view kOfOthers =
      "ARRAY EXTERNAL FULL GENERATED GET ILIKE LIBRARY MANUAL MEMBER OFFSET PAGE_CHECKSUM PARALLEL "
      "PORTION QUALIFY RETURNING SETS STORED TABLESAMPLE VECTOR VIRTUAL";
  if (schema::IsAmong(word, kOfOthers)) return true;
  if (source.IsMySql(80000)) return false;
  return schema::IsAmong(word, kOfMySql8) ||
         (!source.is_mariadb() && schema::IsAmong(word, kOfMySql8AndMariaDb));
}

}  // namespace binrelay
