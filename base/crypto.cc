#include "base/crypto.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/rsa.h>
#include <openssl/x509.h>

#include <cstdlib>
#include <system_error>

#include "base/c_handle.h"

namespace binrelay {
namespace {

using Bio = CHandle<BIO, BIO_free>;

std::string Digest(const EVP_MD* algorithm, Bytes bytes) {
  std::string digest(static_cast<std::size_t>(EVP_MD_get_size(algorithm)), '\0');
  // With no digest or no randomness, going on would let anyone in.
  if (EVP_Digest(bytes.data(), bytes.size(), UnsignedBuffer(digest), nullptr, algorithm, nullptr) !=
      1) {
    std::abort();
  }
  return digest;
}

template <class Write>
std::string CollectPem(Write write) {
  const Bio bio(BIO_new(BIO_s_mem()));
  write(bio.get());
  std::string pem(BIO_ctrl_pending(bio.get()), '\0');
  BIO_read(bio.get(), pem.data(), static_cast<int>(pem.size()));
  return pem;
}

template <auto kInit, auto kRun>
Result<std::string> RunRsa(EVP_PKEY* key, Bytes input) {
  const CHandle<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context(EVP_PKEY_CTX_new(key, nullptr));
  std::string output(static_cast<std::size_t>(EVP_PKEY_get_size(key)), '\0');
  std::size_t size = output.size();
  if (context == nullptr || kInit(context.get()) <= 0 ||
      EVP_PKEY_CTX_set_rsa_padding(context.get(), RSA_PKCS1_OAEP_PADDING) <= 0 ||
      kRun(context.get(), UnsignedBuffer(output), &size, Unsigned(input), input.size()) <= 0) {
    return Status::Protocol("RSA failed: " + TakeOpenSslError());
  }
  output.resize(size);
  return output;
}

}  // namespace

std::string Sha1(Bytes bytes) { return Digest(EVP_sha1(), bytes); }

std::string Sha256(Bytes bytes) { return Digest(EVP_sha256(), bytes); }

std::string RandomBytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (RAND_bytes(UnsignedBuffer(bytes), static_cast<int>(count)) != 1) std::abort();
  return bytes;
}

std::string ToBase64(Bytes bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  EVP_EncodeBlock(UnsignedBuffer(text), Unsigned(bytes), static_cast<int>(bytes.size()));
  text.pop_back();
  return text;
}

bool ConstantTimeEquals(Bytes a, Bytes b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string TakeOpenSslError() {
  const auto error = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(error)) return std::generic_category().message(ERR_GET_REASON(error));
  const char* reason = ERR_reason_error_string(error);
  return reason == nullptr ? "unknown OpenSSL error" : reason;
}

RsaKey::RsaKey(EVP_PKEY* key) : key_(key, EVP_PKEY_free) {}

// Three primes are found several times as fast as two, and the public key is of the same kind. FIPS
// allows only two.
Result<RsaKey> RsaKey::Generate() {
  const int primes = EVP_default_properties_is_fips_enabled(nullptr) == 1 ? 2 : 3;
  const CHandle<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context(
      EVP_PKEY_CTX_new_from_name(nullptr, "RSA", nullptr));
  EVP_PKEY* key = nullptr;
  if (context == nullptr || EVP_PKEY_keygen_init(context.get()) <= 0 ||
      EVP_PKEY_CTX_set_rsa_keygen_bits(context.get(), 2048) <= 0 ||
      EVP_PKEY_CTX_set_rsa_keygen_primes(context.get(), primes) <= 0 ||
      EVP_PKEY_generate(context.get(), &key) <= 0)
    return Status::Io("cannot make an RSA key: " + TakeOpenSslError());
  return RsaKey(key);
}

Result<RsaKey> RsaKey::FromPublicPem(Bytes pem) {
  const Bio bio(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
  // Without this callback, a PEM marked as encrypted makes OpenSSL ask on the terminal.
  const auto no_password = [](char*, int, int, void*) { return -1; };
  EVP_PKEY* key = PEM_read_bio_PUBKEY(bio.get(), nullptr, no_password, nullptr);
  if (key == nullptr) return Status::Protocol("malformed RSA public key: " + TakeOpenSslError());
  return RsaKey(key);
}

std::string RsaKey::PublicPem() const {
  return CollectPem([&](BIO* bio) { PEM_write_bio_PUBKEY(bio, key_.get()); });
}

std::string RsaKey::PrivatePem() const {
  return CollectPem([&](BIO* bio) {
    PEM_write_bio_PrivateKey(bio, key_.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
}

Result<std::string> RsaKey::SelfSignedCertificatePem(const std::string& common_name) const {
  constexpr long kDay = 24L * 60 * 60;
  const CHandle<X509, X509_free> certificate(X509_new());
  X509* const x509 = certificate.get();
  X509_set_version(x509, X509_VERSION_3);
  ASN1_INTEGER_set_uint64(X509_get_serialNumber(x509), Load<std::uint64_t>(RandomBytes(8).data()));
  X509_gmtime_adj(X509_getm_notBefore(x509), -kDay);  // For clients whose clock is behind.
  X509_gmtime_adj(X509_getm_notAfter(x509), 3650 * kDay);
  X509_NAME* const name = X509_get_subject_name(x509);
  X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_UTF8, Unsigned(common_name), -1, -1, 0);
  if (X509_set_issuer_name(x509, name) != 1 || X509_set_pubkey(x509, key_.get()) != 1 ||
      X509_sign(x509, key_.get(), EVP_sha256()) == 0) {
    return Status::Io("cannot make a certificate: " + TakeOpenSslError());
  }
  return CollectPem([&](BIO* bio) { PEM_write_bio_X509(bio, x509); });
}

Result<std::string> RsaKey::Encrypt(Bytes plain) const {
  return RunRsa<EVP_PKEY_encrypt_init, EVP_PKEY_encrypt>(key_.get(), plain);
}

Result<std::string> RsaKey::Decrypt(Bytes cipher) const {
  return RunRsa<EVP_PKEY_decrypt_init, EVP_PKEY_decrypt>(key_.get(), cipher);
}

}  // namespace binrelay
