# Installs the Debian package. Build that first, on Debian 12, and keep only one version of it:
#
#   scripts/package && docker build -t binrelay .
#
# docs/guides/install.md says how to run the image.
FROM debian:12-slim

# The ID is fixed, so that a volume stays writable when the image is built again. The package keeps
# a user that exists.
RUN groupadd --gid 10001 binrelay \
    && useradd --uid 10001 --gid binrelay --home-dir /var/lib/binrelay --shell /usr/sbin/nologin binrelay \
    && install -d -m 0700 -o binrelay -g binrelay /var/lib/binrelay

# The certificates are for S3, and for a source with ssl-mode=VERIFY_IDENTITY.
COPY build/packages/binrelay_*.deb /tmp/binrelay.deb
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        ca-certificates /tmp/binrelay.deb \
    && rm -rf /tmp/binrelay.deb /var/lib/apt/lists/*

# A variable beats a configuration file, so set either of these to "" to use the file's value.
ENV BINRELAY_DATA_DIR=/var/lib/binrelay \
    BINRELAY_HTTP=0.0.0.0:8307

USER 10001:10001
WORKDIR /var/lib/binrelay
VOLUME /var/lib/binrelay
EXPOSE 3307 8307
ENTRYPOINT ["binrelay"]
CMD ["serve"]
