#include "base/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>
#include <utility>

#include "base/crypto.h"

namespace binrelay {
namespace {

Status CannotLoad(std::string_view what, const std::string& path) {
  return Status::Invalid(TakeOpenSslError())
      .In(path)
      .In("cannot load the TLS " + std::string(what));
}

Status LoadFiles(SSL_CTX* context, const TlsFiles& files) {
  if (!files.ca.empty() && SSL_CTX_load_verify_file(context, files.ca.c_str()) != 1) {
    return CannotLoad("authority", files.ca);
  }
  if (files.cert.empty() != files.key.empty()) {
    return Status::Invalid("a TLS certificate and its key must be given together");
  }
  if (files.cert.empty()) return Status::Ok();
  if (SSL_CTX_use_certificate_chain_file(context, files.cert.c_str()) != 1) {
    return CannotLoad("certificate", files.cert);
  }
  if (SSL_CTX_use_PrivateKey_file(context, files.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    return CannotLoad("key", files.key);
  }
  return Status::Ok();
}

void ExpectHost(SSL* ssl, const std::string& host, bool verify) {
  X509_VERIFY_PARAM* const expected = SSL_get0_param(ssl);
  ASN1_OCTET_STRING* const address = a2i_IPADDRESS(host.c_str());
  if (address == nullptr) {
    SSL_ctrl(ssl, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
             const_cast<char*>(host.c_str()));
    if (verify) X509_VERIFY_PARAM_set1_host(expected, host.c_str(), host.size());
  } else if (verify) {
    X509_VERIFY_PARAM_set1_ip_asc(expected, host.c_str());
  }
  ASN1_OCTET_STRING_free(address);
}

}  // namespace

// OpenSSL's side of the socket. Its own memory BIO would copy each byte twice more.
struct TlsSession::Wire {
  Bytes received;
  std::string unsent;

  static Wire& Of(BIO* bio) { return *static_cast<Wire*>(BIO_get_data(bio)); }

  static int Read(BIO* bio, char* bytes, std::size_t room, std::size_t* count) {
    Bytes& received = Of(bio).received;
    *count = received.copy(bytes, room);
    received.remove_prefix(*count);
    BIO_clear_retry_flags(bio);
    if (*count == 0) BIO_set_retry_read(bio);
    return *count == 0 ? 0 : 1;
  }

  static int Write(BIO* bio, const char* bytes, std::size_t size, std::size_t* count) {
    Of(bio).unsent.append(bytes, size);
    *count = size;
    return 1;
  }

  BIO* NewBio() {
    static const BIO_METHOD* const kMethod = [] {
      BIO_METHOD* const method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "binrelay");
      BIO_meth_set_read_ex(method, Read);
      BIO_meth_set_write_ex(method, Write);
      BIO_meth_set_ctrl(method, [](BIO*, int command, long, void*) -> long {
        return command == BIO_CTRL_FLUSH ? 1 : 0;
      });
      return method;
    }();
    BIO* const bio = BIO_new(kMethod);
    BIO_set_data(bio, this);
    BIO_set_init(bio, 1);
    return bio;
  }
};

TlsContext::TlsContext(bool is_server, SslMode mode)
    : context_(SSL_CTX_new(TLS_method()), SSL_CTX_free), is_server_(is_server), mode_(mode) {
  SSL_CTX_set_min_proto_version(context_.get(), TLS1_2_VERSION);
  // Replication connections are long, so resuming sessions would gain nothing.
  SSL_CTX_set_options(context_.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_session_cache_mode(context_.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context_.get(), 0);
  SSL_CTX_set_mode(context_.get(), SSL_MODE_RELEASE_BUFFERS);
}

Result<TlsContext> TlsContext::ForClient(SslMode mode, const TlsFiles& files) {
  TlsContext tls(false, mode);
  TRY(LoadFiles(tls.context_.get(), files));
  if (mode >= SslMode::kVerifyCa) {
    if (files.ca.empty()) SSL_CTX_set_default_verify_paths(tls.context_.get());
    SSL_CTX_set_verify(tls.context_.get(), SSL_VERIFY_PEER, nullptr);
  }
  return mode == SslMode::kPreferred ? tls.WithOldVersions() : tls;
}

Result<TlsContext> TlsContext::ForServer(const TlsFiles& files) {
  TlsContext tls(true, SslMode::kRequired);
  TRY(LoadFiles(tls.context_.get(), files));
  if (!files.ca.empty()) {
    SSL_CTX_set_verify(tls.context_.get(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT,
                       nullptr);
  }
  return tls;
}

TlsContext TlsContext::WithOldVersions() const {
  TlsContext copy = *this;
  copy.allows_old_versions_ = true;
  return copy;
}

TlsSession::TlsSession(const TlsContext& context, const std::string& host)
    : wire_(std::make_shared<Wire>()), ssl_(SSL_new(context.context_.get()), SSL_free) {
  BIO* const bio = wire_->NewBio();
  SSL_set_bio(ssl_.get(), bio, bio);
  if (context.allows_old_versions_) {
    SSL_set_min_proto_version(ssl_.get(), TLS1_VERSION);
    SSL_set_security_level(ssl_.get(), 0);  // Their handshakes are signed with MD5 and SHA-1.
    SSL_set_options(ssl_.get(), SSL_OP_LEGACY_SERVER_CONNECT);
  }
  if (context.is_server_) {
    SSL_set_accept_state(ssl_.get());
  } else {
    SSL_set_connect_state(ssl_.get());
    ExpectHost(ssl_.get(), host, context.mode_ == SslMode::kVerifyIdentity);
  }
}

Status TlsSession::Decrypt(Bytes cipher, std::string& plain) {
  std::size_t count = 0;
  wire_->received = cipher;
  plain.reserve(plain.size() + cipher.size());
  ERR_clear_error();
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
  while (SSL_read_ex(ssl_.get(), record.data(), record.size(), &count) == 1) {
    plain.append(record.data(), count);
  }
  wire_->received = {};  // OpenSSL leaves some only once the session has ended.
  const int error = SSL_get_error(ssl_.get(), 0);
  // The socket's own end follows the peer's goodbye.
  if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_ZERO_RETURN) return Status::Ok();
  return Failure();
}

Status TlsSession::Encrypt(Bytes plain) {
  constexpr std::size_t kMostOverhead = 128;  // Of a record, with the usual ciphers.
  wire_->unsent.reserve(wire_->unsent.size() + plain.size() +
                        (1 + plain.size() / SSL3_RT_MAX_PLAIN_LENGTH) * kMostOverhead);
  std::size_t count = 0;
  ERR_clear_error();
  if (plain.empty() || SSL_write_ex(ssl_.get(), plain.data(), plain.size(), &count) == 1) {
    return Status::Ok();
  }
  return Failure();
}

std::string TlsSession::TakeCipher() { return std::exchange(wire_->unsent, {}); }

bool TlsSession::established() const { return SSL_is_init_finished(ssl_.get()) == 1; }

std::string TlsSession::version() const { return SSL_get_version(ssl_.get()); }

std::string TlsSession::cipher_name() const { return SSL_get_cipher_name(ssl_.get()); }

Status TlsSession::Failure() const {
  std::string reason = "TLS failed: " + TakeOpenSslError();
  const long verdict = SSL_get_verify_result(ssl_.get());
  if (verdict != X509_V_OK && SSL_get_verify_mode(ssl_.get()) != SSL_VERIFY_NONE) {
    reason.append(": ").append(X509_verify_cert_error_string(verdict));
  }
  return Status::Io(reason);
}

}  // namespace binrelay
