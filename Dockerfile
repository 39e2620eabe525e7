# docker build -t wheelgate .
# docker run --rm -v "$PWD:/work:ro" wheelgate check dist/
FROM python:3.12-slim AS build
RUN useradd --create-home --uid 1000 wheelgate && install -d -o wheelgate /src
USER 1000
WORKDIR /src
# The pins alone first, so that a change to the sources installs nothing again.
COPY --chown=1000 environment.yml ./
COPY --chown=1000 scripts/lib scripts/lib
RUN python3 scripts/lib/environment.py build environment.yml
COPY --chown=1000 . .
RUN scripts/package tarball && mkdir dist/tree && tar -xf dist/*.tar.gz -C dist/tree --strip-components=1

# docker build --target test .
FROM build AS test
RUN scripts/test

FROM debian:13-slim AS runtime
RUN useradd --create-home --uid 1000 wheelgate && install -d -o wheelgate /work
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=0:0 /src/dist/tree/ /usr/local/
USER 1000
WORKDIR /work
RUN wheelgate --version
ENTRYPOINT ["wheelgate"]
CMD ["--help"]
