#include "net/tcp_transport.h"

#include <sys/prctl.h>
#include <unistd.h>
#include <uv.h>

#include <array>

#include "base/c_handle.h"
#include "base/thread_name.h"

namespace binrelay {
namespace {

constexpr std::size_t kMaxUnreceivedBytes = std::size_t{256} << 10;
constexpr unsigned kKeepAliveSeconds = 60;

// libuv starts its own threads at the first lookup, and they inherit the caller's name.
int StartLookup(Loop& loop, uv_getaddrinfo_t& lookup, uv_getaddrinfo_cb done,
                const Address& address) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  std::array<char, 16> own_name{};
  prctl(PR_GET_NAME, own_name.data());
  NameThisThread("resolver");
  const int error = uv_getaddrinfo(loop.uv(), &lookup, done, address.host.c_str(),
                                   std::to_string(address.port).c_str(), &hints);
  NameThisThread(own_name.data());
  return error;
}

// libuv's callbacks can come after the transport is gone. So each object that libuv holds is on
// the heap, is freed by its last callback, and has a `data` pointer that the transport clears.
class TcpTransport final : public Transport {
 public:
  explicit TcpTransport(Loop& loop) : loop_(loop) {}
  TcpTransport(const TcpTransport&) = delete;
  TcpTransport& operator=(const TcpTransport&) = delete;
  ~TcpTransport() override {
    if (lookup_ != nullptr) {
      lookup_->data = nullptr;
      uv_cancel(reinterpret_cast<uv_req_t*>(lookup_));
    }
    CloseSocket();
  }

  void Connect(const Address& address) {
    auto lookup = std::make_unique<uv_getaddrinfo_t>();
    lookup->data = this;
    const int error = StartLookup(loop_, *lookup, OnLookup, address);
    if (error != 0) return Fail("cannot look up the host", error);
    lookup_ = lookup.release();
  }

  void Adopt(int socket) {
    OpenSocket();
    const int error = uv_tcp_open(tcp_, socket);
    if (error == 0) return OnEstablished();
    close(socket);
    Fail("cannot use the socket", error);
  }

  void Watch(Signal& signal) override { signal_ = &signal; }

  void Receive(std::string& bytes) override {
    bytes.clear();
    bytes.swap(received_);
    if (std::exchange(paused_, false) && failure_.ok()) StartReading();
  }

  void Send(Output& output) override {
    if (established_ && !output.empty()) Write(output);
    output.Clear();
  }

  std::size_t unsent() const override {
    return established_ ? uv_stream_get_write_queue_size(stream()) : 0;
  }
  const Status& failure() const override { return failure_; }

  bool TryNextAddress() override {
    if (untried_ == nullptr) return false;
    established_ = false;
    failure_ = Status::Ok();
    ConnectToNext(0);
    return true;
  }

 private:
  struct QueuedWrite {
    uv_write_t request;
    Output output;
  };

  uv_stream_t* stream() const { return reinterpret_cast<uv_stream_t*>(tcp_); }
  static TcpTransport* Of(const uv_stream_t* stream) {
    return static_cast<TcpTransport*>(stream->data);
  }

  void OpenSocket() {
    tcp_ = std::make_unique<uv_tcp_t>().release();
    uv_tcp_init(loop_.uv(), tcp_);
    tcp_->data = this;
  }

  void CloseSocket() {
    if (tcp_ == nullptr) return;
    tcp_->data = nullptr;
    uv_close(reinterpret_cast<uv_handle_t*>(std::exchange(tcp_, nullptr)),
             [](uv_handle_t* closed) { delete reinterpret_cast<uv_tcp_t*>(closed); });
  }

  static void OnLookup(uv_getaddrinfo_t* request, int error, addrinfo* found) {
    const std::unique_ptr<uv_getaddrinfo_t> lookup(request);
    CHandle<addrinfo, uv_freeaddrinfo> addresses(found);
    auto* const self = static_cast<TcpTransport*>(lookup->data);
    if (self == nullptr) return;
    self->lookup_ = nullptr;
    if (error != 0) return self->Fail("cannot look up the host", error);
    self->untried_ = addresses.get();
    self->addresses_ = std::move(addresses);
    self->ConnectToNext(UV_EAI_NODATA);
  }

  void ConnectToNext(int last_error) {
    while (untried_ != nullptr) {
      CloseSocket();
      OpenSocket();
      const sockaddr* const target = std::exchange(untried_, untried_->ai_next)->ai_addr;
      auto* const request = new uv_connect_t;
      last_error = uv_tcp_connect(request, tcp_, target, OnConnect);
      if (last_error == 0) return;
      delete request;
    }
    Fail("cannot connect", last_error);
  }

  static void OnConnect(uv_connect_t* request, int error) {
    TcpTransport* const self = Of(std::unique_ptr<uv_connect_t>(request)->handle);
    if (self == nullptr) return;
    if (error != 0) return self->ConnectToNext(error);
    self->OnEstablished();
  }

  void OnEstablished() {
    established_ = true;
    uv_tcp_nodelay(tcp_, 1);
    uv_tcp_keepalive(tcp_, 1, kKeepAliveSeconds);
    StartReading();
  }

  void StartReading() {
    const auto allocate = [](uv_handle_t* handle, std::size_t, uv_buf_t* buffer) {
      const std::span<char> shared = static_cast<TcpTransport*>(handle->data)->loop_.read_buffer();
      *buffer = {shared.data(), shared.size()};
    };
    const auto on_read = [](uv_stream_t* stream, ssize_t count, const uv_buf_t* buffer) {
      Of(stream)->OnRead(count, buffer->base);
    };
    if (const int error = uv_read_start(stream(), allocate, on_read)) Fail("cannot read", error);
  }

  void OnRead(ssize_t count, const char* bytes) {
    if (count == UV_EOF) return Fail(Status::Io("the peer closed the connection"));
    if (count < 0) return Fail("the connection broke", static_cast<int>(count));
    received_.append(bytes, static_cast<std::size_t>(count));
    paused_ = received_.size() >= kMaxUnreceivedBytes;
    if (paused_) uv_read_stop(stream());
    Notify();
  }

  // Most writes go out at once, and then nothing is queued.
  void Write(Output& output) {
    std::vector<uv_buf_t> buffers;
    for (const Bytes slice : output.Slices()) {
      buffers.push_back({const_cast<char*>(slice.data()), slice.size()});
    }
    const int sent = uv_try_write(stream(), buffers.data(), static_cast<unsigned>(buffers.size()));
    if (sent < 0 && sent != UV_EAGAIN) return OnWritten(sent);
    const std::span<uv_buf_t> rest = Skip(buffers, static_cast<std::size_t>(std::max(sent, 0)));
    if (rest.empty()) return;
    auto* const queued = new QueuedWrite{.output = std::exchange(output, {})};
    queued->request.data = queued;
    const auto on_written = [](uv_write_t* request, int error) {
      const std::unique_ptr<QueuedWrite> done(static_cast<QueuedWrite*>(request->data));
      if (TcpTransport* self = Of(request->handle)) self->OnWritten(error);
    };
    const int error = uv_write(&queued->request, stream(), rest.data(),
                               static_cast<unsigned>(rest.size()), on_written);
    if (error == 0) return;
    delete queued;
    OnWritten(error);
  }

  static std::span<uv_buf_t> Skip(std::span<uv_buf_t> buffers, std::size_t count) {
    for (; !buffers.empty() && count >= buffers.front().len; buffers = buffers.subspan(1)) {
      count -= buffers.front().len;
    }
    if (!buffers.empty()) buffers.front() = {buffers[0].base + count, buffers[0].len - count};
    return buffers;
  }

  void OnWritten(int error) {
    if (error != 0) Fail("the connection broke", error);
    Notify();
  }

  void Fail(std::string_view what, int error) { Fail(Status::Io(uv_strerror(error)).In(what)); }
  void Fail(Status why) {
    if (failure_.ok()) failure_ = std::move(why);
    Notify();
  }
  void Notify() {
    if (signal_ != nullptr) signal_->Notify();
  }

  Loop& loop_;
  Signal* signal_ = nullptr;
  uv_getaddrinfo_t* lookup_ = nullptr;
  CHandle<addrinfo, uv_freeaddrinfo> addresses_;
  const addrinfo* untried_ = nullptr;
  uv_tcp_t* tcp_ = nullptr;
  bool established_ = false;
  bool paused_ = false;
  std::string received_;
  Status failure_;
};

}  // namespace

std::unique_ptr<Transport> ConnectTcp(Loop& loop, const Address& address) {
  auto transport = std::make_unique<TcpTransport>(loop);
  transport->Connect(address);
  return transport;
}

std::unique_ptr<Transport> AdoptTcp(Loop& loop, int socket) {
  auto transport = std::make_unique<TcpTransport>(loop);
  transport->Adopt(socket);
  return transport;
}

}  // namespace binrelay
