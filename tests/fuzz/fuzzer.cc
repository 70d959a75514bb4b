// One program for all targets.
//
// With libFuzzer, `fuzzer` lists them, and `fuzzer --target=NAME [FLAGS] FOLDER` writes that one's
// seeds to the folder and fuzzes it. Without, it runs all seeds and a few mutations of each.

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "relaystore/posix_file_system.h"
#include "tests/fuzz/targets.h"

namespace binrelay::test {
namespace {

constexpr Bytes kMark = "-8<-";

std::vector<FuzzTarget> AllTargets() {
  std::vector<FuzzTarget> all;
  for (const auto& group : {WireTargets(), BinlogTargets(), RowTargets(), StoreTargets(),
                            MigrationTargets(), SchemaTargets()}) {
    all.insert(all.end(), group.begin(), group.end());
  }
  return all;
}

}  // namespace

void Require(bool holds, std::source_location where) {
  if (holds) return;
  fmt::print(stderr, "{}:{}: a property does not hold\n", where.file_name(), where.line());
  std::abort();
}

std::vector<Bytes> Pieces(Bytes input, std::size_t least) {
  std::vector<Bytes> pieces;
  for (std::size_t at = 0; (at = input.find(kMark)) != Bytes::npos;) {
    pieces.push_back(input.substr(0, at));
    input.remove_prefix(at + kMark.size());
  }
  pieces.push_back(input);
  pieces.resize(std::max(least, pieces.size()), "");
  return pieces;
}

std::string Glue(const Inputs& pieces) { return Join(pieces, kMark); }

std::uint8_t TakeChoice(Bytes& input) {
  ByteReader in(input);
  const std::uint8_t choice = in.U8();
  input = in.Rest();
  return choice;
}

#ifdef BINRELAY_LIBFUZZER

namespace {

void (*chosen_target)(Bytes) = nullptr;

void WriteSeeds(const FuzzTarget& target, const std::string& folder) {
  PosixFileSystem fs;
  if (!fs.List(folder).ok()) return;  // A file, to be replayed.
  std::size_t number = 0;
  for (const std::string& seed : target.seeds()) {
    Require(ReplaceFile(fs, fmt::format("{}/seed-{}", folder, ++number), seed).ok());
  }
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const std::vector<std::string> words(*arguments, *arguments + *count);
  for (const FuzzTarget& target : AllTargets()) {
    if (words.size() == 1) fmt::print("{}\n", target.name);
    if (std::ranges::count(words, fmt::format("--target={}", target.name)) == 0) continue;
    chosen_target = target.run;
    WriteSeeds(target, words.back());
  }
  if (chosen_target != nullptr) return 0;
  if (words.size() > 1) fmt::print(stderr, "--target must name one of the targets\n");
  std::exit(words.size() == 1 ? 0 : 2);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  chosen_target({data, size});
  return 0;
}

}  // namespace binrelay::test

#else

}  // namespace binrelay::test

int main() {
  constexpr int kMutationsPerSeed = 20;
  binrelay::test::Random random(1);
  for (const auto& target : binrelay::test::AllTargets()) {
    fmt::print(stderr, "{}\n", target.name);
    target.run("");
    for (const std::string& seed : target.seeds()) {
      target.run(seed);
      for (int i = 0; i < kMutationsPerSeed && !seed.empty(); ++i) {
        std::string mutant = seed;
        const std::size_t at = random.Below(mutant.size());
        mutant[at] = static_cast<char>(random.Next());
        if (random.OneIn(4)) mutant.resize(random.Below(mutant.size()));
        target.run(mutant);
      }
    }
  }
}

#endif
