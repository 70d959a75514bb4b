#include "relaystore/archive/catalog.h"

#include <algorithm>

#include <fmt/format.h>
#include "base/checksum.h"
#include "base/record_codec.h"
#include "base/text.h"
#include "relaystore/archive/reasons.h"
#include "relaystore/format/record.h"

namespace binrelay {
namespace {

constexpr std::uint64_t kFilesPerPage = 256;

using SharedSegment = std::shared_ptr<const Segment>;
using PageFiles = std::map<SegmentId, ArchivedFile>;
using SharedPage = std::shared_ptr<const Catalog::Page>;

struct CatalogLayout;
using CatalogCodec = RecordCodec<CatalogLayout>;

struct CatalogLayout {
  static auto Of(Is<SegmentId> auto& id) { return std::tie(id.value); }
  static auto Of(Is<ArchivedObject> auto& object) { return std::tie(object.key, object.size); }
  static auto Of(Is<ArchivedFile> auto& file) {
    return std::tie(file.summary, file.index, file.pieces, file.copied.value, file.fingerprint);
  }
  static auto Of(Is<SideFile> auto& file) { return std::tie(file.object, file.checksum); }
  static auto Of(Is<ArchiveLease> auto& lease) {
    return std::tie(lease.term, lease.process, lease.relay, lease.address, lease.length);
  }
  static auto Of(Is<Catalog> auto& catalog) {
    return std::tie(catalog.serial, catalog.lease, catalog.spare_key, catalog.pages, catalog.open,
                    catalog.expired_before, catalog.purged_ends, catalog.unlogged, catalog.keyring,
                    catalog.side_files);
  }

  static void Put(Duration time, ByteWriter& out) {
    out.Varint(static_cast<std::uint64_t>(time.count()));
  }
  static void Get(ByteReader& in, Duration& time) { time = Duration(in.Varint()); }
  static void Put(const GtidSet& gtids, ByteWriter& out) { gtids.Write(out); }
  static void Get(ByteReader& in, GtidSet& gtids) { gtids = GtidSet::Read(in); }
  static void Put(const Keyring& keyring, ByteWriter& out) { keyring.Write(out); }
  static void Get(ByteReader& in, Keyring& keyring) { keyring = Keyring::Read(in); }
  static void Put(const SharedSegment& segment, ByteWriter& out) { segment->WriteSummary(out); }
  static void Get(ByteReader& in, SharedSegment& segment) {
    segment = std::make_shared<const Segment>(Segment::ReadSummary(in));
  }
  static void Put(const SharedPage& page, ByteWriter& out) { CatalogCodec::Put(page->keys, out); }
  static void Get(ByteReader& in, SharedPage& page) {
    Catalog::Page unread;
    CatalogCodec::Get(in, unread.keys);
    page = std::make_shared<const Catalog::Page>(std::move(unread));
  }
};

template <class T>
std::string EncodeAs(RecordKind kind, const T& value) {
  std::string payload;
  ByteWriter out(payload);
  CatalogCodec::Put(value, out);
  return EncodeRecord(kind, payload);
}

template <class T>
Status DecodeAs(RecordKind kind, Bytes record, T& value) {
  TRY_ASSIGN(const Bytes payload, TakeRecord(record, kind));
  ByteReader in(payload);
  CatalogCodec::Get(in, value);
  return in.finished() && record.empty() ? Status::Ok()
                                         : Status::Corrupt("the object is malformed");
}

template <class T>
Result<T> Download(Bucket& bucket, const std::string& key, RecordKind kind) {
  TRY_ASSIGN(const Bucket::Object object, bucket.Get(key));
  T value;
  TRY(DecodeAs(kind, object.bytes, value).In(key));
  return value;
}

Result<SharedPage> LoadPage(Bucket& bucket, const std::vector<std::string>& keys, Status& damage) {
  Status loss = Status::Corrupt("a page of the archive's catalog has no name");
  for (const std::string& key : keys) {
    Result<PageFiles> files = Download<PageFiles>(bucket, key, RecordKind::kCatalogPage);
    if (files.ok())
      return std::make_shared<const Catalog::Page>(Catalog::Page{keys, *std::move(files)});
    if (!IsLoss(files.status())) return files.status();
    damage = loss = files.status();
  }
  return loss;
}

// Readers search the files by number, and rely on their pieces.
Status CheckIsConsistent(const Catalog& catalog) {
  SegmentId last;
  const auto follows = [&last](const ArchivedFile& file) {
    std::uint64_t bytes = 0;
    for (const ArchivedObject& piece : file.pieces) bytes += piece.size;
    const Segment& summary = *file.summary;
    return std::exchange(last, summary.id()) < summary.id() && bytes == summary.stored_end.value &&
           file.copied <= summary.stored_end;
  };
  bool is_sound = true;
  for (const auto& [number, page] : catalog.pages) {
    for (const auto& [id, file] : page->files)
      is_sound &= follows(file) && id == last && number == id.value / kFilesPerPage;
  }
  if (is_sound && (catalog.open ? follows(*catalog.open) : catalog.pages.empty()))
    return Status::Ok();
  return Status::Corrupt("the archive's catalog contradicts itself");
}

Status LoadPages(Bucket& bucket, const Catalog& known, Catalog& catalog) {
  for (auto& [number, page] : catalog.pages) {
    const auto same = known.pages.find(number);
    if (same != known.pages.end() && same->second->keys == page->keys) {
      page = same->second;
    } else {
      TRY_ASSIGN(page, LoadPage(bucket, page->keys, catalog.damage));
    }
  }
  return CheckIsConsistent(catalog);
}

// The newest whole one, or else an empty catalog. It may be of a commit that never ended, but all
// that it names was uploaded before it.
Result<Catalog> LoadSpare(Bucket& bucket, const Status& loss) {
  // The lost manifest may have begun terms that its spare does not know.
  constexpr std::uint64_t kSkippedTerms = 1000;
  TRY_ASSIGN(std::vector<std::string> names, bucket.List(kObjectsFolder));
  std::erase_if(names, [](const std::string& name) { return !ObjectStamp::Of(name); });
  if (names.empty()) return Catalog();
  std::ranges::sort(names, std::greater(), ObjectStamp::Of);
  for (const std::string& name : names) {
    if (!name.starts_with(kManifestKey)) continue;
    Result<Catalog> spare = Download<Catalog>(bucket, kObjectsFolder + name, RecordKind::kManifest);
    const Status loaded = spare.ok() ? LoadPages(bucket, {}, *spare) : spare.status();
    if (IsLoss(loaded)) continue;
    TRY(loaded);
    spare->spare_key = kObjectsFolder + name;
    spare->lease.term = ObjectStamp::Of(names.front())->term + kSkippedTerms;
    spare->damage = loss;
    return spare;
  }
  return Status::NotFound(loss.ToString());
}

Result<Catalog> LoadFrom(const Result<Bucket::Object>& manifest, Bucket& bucket,
                         const Catalog& known) {
  Catalog catalog;
  const Status read =
      manifest.ok() ? DecodeAs(RecordKind::kManifest, manifest->bytes, catalog).In(kManifestKey)
                    : manifest.status();
  if (IsLoss(read)) return LoadSpare(bucket, read);
  TRY(read);
  TRY(LoadPages(bucket, known, catalog));
  return catalog;
}

}  // namespace

Result<std::string> SideFile::Download(Bucket& bucket) const {
  TRY_ASSIGN(Bucket::Object found, bucket.Get(object.key));
  if (Xxh3(found.bytes) != checksum)
    return Status::Corrupt("the object fails its checksum").In(object.key);
  return std::move(found.bytes);
}

std::optional<ObjectStamp> ObjectStamp::Of(std::string_view key) {
  const std::size_t mark = key.rfind(".t");
  if (mark == std::string_view::npos) return std::nullopt;
  const std::vector<std::string_view> parts = Split(key.substr(mark + 2), '-');
  const auto term = ParseUnsigned(parts.front()), number = ParseUnsigned(parts.back());
  if (parts.size() != 2 || !term || !number) return std::nullopt;
  return ObjectStamp{*term, *number};
}

std::string ObjectStamp::KeyFor(std::string_view name) const {
  return fmt::format("{}{}.t{}-{}", kObjectsFolder, name, term, number);
}

// What seems lost has been replaced meanwhile, unless the manifest is still the same.
Result<Catalog> Catalog::Load(Bucket& bucket, const Catalog& known) {
  for (std::optional<std::string> tried;;) {
    const Result<Bucket::Object> manifest = bucket.Get(kManifestKey);
    if (!IsLoss(manifest.status())) TRY(manifest.status());
    Result<Catalog> catalog = LoadFrom(manifest, bucket, known);
    if (catalog.ok() && manifest.ok()) catalog->version = manifest->version;
    if (catalog.status().code() != Status::Code::kNotFound) return catalog;
    const std::string version = manifest.ok() ? manifest->version : "";
    if (std::exchange(tried, version) == version) {
      return Status(kArchiveIncomplete, "the archive's catalog and its spare copy are both lost: " +
                                            catalog.status().ToString());
    }
  }
}

Status Catalog::Verify(Bucket& bucket) const {
  TRY(damage);
  if (!spare_key.empty()) TRY(Download<Catalog>(bucket, spare_key, RecordKind::kManifest));
  for (const auto& [number, page] : pages) {
    for (const std::string& key : page->keys)
      TRY(Download<PageFiles>(bucket, key, RecordKind::kCatalogPage));
  }
  for (const auto& [name, file] : side_files) TRY(file.Download(bucket));
  return Status::Ok();
}

void Catalog::Renew() {
  for (auto& [name, file] : side_files) file.checksum = 0;
  for (auto& [number, page] : pages)
    page = std::make_shared<const Page>(Page{.files = page->files});
}

std::string Catalog::EncodeManifest() const { return EncodeAs(RecordKind::kManifest, *this); }

std::string Catalog::EncodePage(const Page& page) {
  return EncodeAs(RecordKind::kCatalogPage, page.files);
}

const ArchivedFile* Catalog::FindClosed(SegmentId id) const {
  const auto page = pages.find(id.value / kFilesPerPage);
  if (page == pages.end()) return nullptr;
  const auto file = page->second->files.find(id);
  return file == page->second->files.end() ? nullptr : &file->second;
}

const ArchivedFile* Catalog::Find(SegmentId id) const {
  return open && open->summary->id() == id ? &*open : FindClosed(id);
}

void Catalog::AddClosed(ArchivedFile file) {
  const SegmentId id = file.summary->id();
  SharedPage& page = pages[id.value / kFilesPerPage];
  Page changed;
  if (page != nullptr) changed.files = page->files;
  changed.files[id] = std::move(file);
  page = std::make_shared<const Page>(std::move(changed));
}

void Catalog::Expire(SegmentId first_kept) {
  purged_ends = View().PurgedEndsBefore(first_kept);
  expired_before = first_kept;
  pages.erase(pages.begin(), pages.lower_bound(first_kept.value / kFilesPerPage));
  if (pages.empty()) return;
  const auto& files = pages.begin()->second->files;
  Page rest{.files = {files.lower_bound(first_kept), files.end()}};
  if (rest.files.empty()) {
    pages.erase(pages.begin());
  } else {
    pages.begin()->second = std::make_shared<const Page>(std::move(rest));
  }
}

StoreView Catalog::View() const {
  if (!open) return {};
  StoreView::Segments older;
  for (const auto& [number, page] : pages) {
    for (const auto& [id, file] : page->files) older.push_back(file.summary);
  }
  StoreView view{.older = std::make_shared<const StoreView::Segments>(std::move(older)),
                 .live = open->summary,
                 .purged_ends = std::make_shared<const StoreView::Segments>(purged_ends),
                 .unlogged = unlogged};
  view.durable = std::make_shared<const Coordinates>(view.End());
  view.durable_end = view.EndPlace();
  return view;
}

std::set<std::string> Catalog::Keys() const {
  std::set<std::string> keys;
  const auto add = [&keys](const ArchivedFile& file) {
    keys.insert(file.index.key);
    for (const ArchivedObject& piece : file.pieces) keys.insert(piece.key);
  };
  for (const auto& [number, page] : pages) {
    keys.insert(page->keys.begin(), page->keys.end());
    for (const auto& [id, file] : page->files) add(file);
  }
  if (open) add(*open);
  for (const auto& [name, file] : side_files) keys.insert(file.object.key);
  if (!spare_key.empty()) keys.insert(spare_key);
  return keys;
}

}  // namespace binrelay
