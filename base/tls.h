#pragma once

// TLS as a transformation of bytes: the caller owns the socket.

#include <memory>
#include <string>

#include "base/bytes.h"
#include "base/status.h"

struct ssl_ctx_st;
struct ssl_st;

namespace binrelay {

// MySQL's ssl-mode values, from weakest to strictest.
enum class SslMode { kDisabled, kPreferred, kRequired, kVerifyCa, kVerifyIdentity };

// Paths of PEM files. Any may be empty.
struct TlsFiles {
  std::string ca;
  std::string cert;
  std::string key;
};

// Certificates and policy for one side of any number of connections. Threads may share it.
class TlsContext {
 public:
  // Without `files.ca`, the verifying modes trust the system's certificate authorities.
  static Result<TlsContext> ForClient(SslMode mode, const TlsFiles& files);
  // With `files.ca`, every client must show a certificate that this authority signed.
  static Result<TlsContext> ForServer(const TlsFiles& files);

  // A copy that also speaks TLS 1.0 and 1.1 to a peer that has nothing newer, as MySQL up to 5.7.27
  // when built with yaSSL. Only for where a connection without any TLS would be accepted too.
  TlsContext WithOldVersions() const;

 private:
  friend class TlsSession;
  TlsContext(bool is_server, SslMode mode);

  std::shared_ptr<ssl_ctx_st> context_;
  bool is_server_;
  SslMode mode_;
  bool allows_old_versions_ = false;
};

class TlsSession {
 public:
  // `host` is the name or address that a client dialled.
  TlsSession(const TlsContext& context, const std::string& host);

  // Consumes bytes from the peer, appending what they decrypt to `plain`. Drives the handshake,
  // which a client starts by calling this with nothing.
  Status Decrypt(Bytes cipher, std::string& plain);
  // Only once established().
  Status Encrypt(Bytes plain);
  // What the two calls above want sent to the peer.
  std::string TakeCipher();

  bool established() const;
  std::string version() const;
  std::string cipher_name() const;

 private:
  struct Wire;

  Status Failure() const;

  std::shared_ptr<Wire> wire_;  // OpenSSL has its address.
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
};

}  // namespace binrelay
