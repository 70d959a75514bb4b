#include "relaystore/archive/catalog.h"

#include <algorithm>

#include "base/record_codec.h"
#include "relaystore/format/record.h"

namespace binrelay {
namespace {

constexpr std::uint64_t kFilesPerPage = 256;

using SharedSegment = std::shared_ptr<const Segment>;
using SharedPage = std::shared_ptr<const Catalog::Page>;

struct CatalogLayout;
using CatalogCodec = RecordCodec<CatalogLayout>;

struct CatalogLayout {
  static auto Of(Is<SegmentId> auto& id) { return std::tie(id.value); }
  static auto Of(Is<ArchivedObject> auto& object) { return std::tie(object.key, object.size); }
  static auto Of(Is<ArchivedFile> auto& file) {
    return std::tie(file.summary, file.index, file.pieces, file.copied.value, file.fingerprint);
  }
  static auto Of(Is<ArchiveLease> auto& lease) {
    return std::tie(lease.term, lease.process, lease.relay, lease.address, lease.length);
  }
  static auto Of(Is<Catalog> auto& catalog) {
    return std::tie(catalog.serial, catalog.lease, catalog.pages, catalog.open,
                    catalog.expired_before, catalog.purged_ends, catalog.unlogged, catalog.keyring,
                    catalog.profile);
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
  static void Put(const SharedPage& page, ByteWriter& out) { out.VarBytes(page->object.key); }
  static void Get(ByteReader& in, SharedPage& page) {
    page = std::make_shared<const Catalog::Page>(Catalog::Page{{std::string(in.VarBytes())}});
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
  return in.finished() && record.empty() ? Status::Ok() : Status::Corrupt("it is malformed");
}

Result<SharedPage> LoadPage(Bucket& bucket, const std::string& key) {
  TRY_ASSIGN(const Bucket::Object object, bucket.Get(key));
  Catalog::Page page{{key, object.bytes.size()}};
  TRY(DecodeAs(RecordKind::kCatalogPage, object.bytes, page.files).In(key));
  return std::make_shared<const Catalog::Page>(std::move(page));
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
  return Status::Corrupt("its catalog contradicts itself");
}

Status LoadPages(Bucket& bucket, const Catalog& known, Catalog& catalog) {
  for (auto& [number, page] : catalog.pages) {
    const auto same = known.pages.find(number);
    if (same != known.pages.end() && same->second->object.key == page->object.key) {
      page = same->second;
    } else {
      TRY_ASSIGN(page, LoadPage(bucket, page->object.key));
    }
  }
  return CheckIsConsistent(catalog);
}

}  // namespace

// A page that is gone has been replaced meanwhile, unless the manifest is still the same.
Result<Catalog> Catalog::Load(Bucket& bucket, const Catalog& known) {
  for (std::optional<std::string> tried;;) {
    const Result<Bucket::Object> manifest = bucket.Get(kManifestKey);
    if (manifest.status().code() == Status::Code::kNotFound) return Catalog();
    TRY(manifest.status());
    Catalog catalog{.version = manifest->version};
    TRY(DecodeAs(RecordKind::kManifest, manifest->bytes, catalog).In(kManifestKey));
    const Status pages = LoadPages(bucket, known, catalog);
    if (pages.ok()) return catalog;
    if (pages.code() != Status::Code::kNotFound) return pages;
    if (std::exchange(tried, catalog.version) == catalog.version) {
      return Status::Corrupt("a page of its catalog is gone: " + pages.ToString());
    }
  }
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
    keys.insert(page->object.key);
    for (const auto& [id, file] : page->files) add(file);
  }
  if (open) add(*open);
  return keys;
}

}  // namespace binrelay
