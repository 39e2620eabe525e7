# docker build -t wheelgate .
# docker run --rm -v "$PWD:/work:ro" wheelgate check dist/
ARG BASE=python:3.12-slim

FROM ${BASE} AS build
RUN useradd --create-home --uid 1000 wheelgate && install -d -o wheelgate /opt/wheelgate /src
USER wheelgate
ENV WHEELGATE_CACHE=/opt/wheelgate
WORKDIR /src
# The pins alone first, so that a change to the sources installs nothing again.
COPY --chown=wheelgate environment.yml ./
COPY --chown=wheelgate scripts/lib scripts/lib
RUN bash -c 'source scripts/lib/environment.sh && build_environment'
COPY --chown=wheelgate . .
RUN scripts/build
# The program, and those of its libraries that come from the build environment, at the paths where it seeks them.
RUN mkdir /tmp/runtime \
 && ldd build/wheelgate | grep -o '/opt/wheelgate/[^ ]*' | xargs cp --dereference --parents --target-directory=/tmp/runtime \
 && install -D build/wheelgate /tmp/runtime/usr/local/bin/wheelgate

# docker build --target test .
FROM build AS test
RUN scripts/test

FROM ${BASE} AS runtime
RUN useradd --create-home --uid 1000 wheelgate
COPY --from=build /tmp/runtime/ /
USER 1000
WORKDIR /work
RUN wheelgate --version
ENTRYPOINT ["wheelgate"]
CMD ["--help"]
