# All five binaries in one image. From the repository's root:
#
#     docker build --file deploy/Dockerfile --tag matchwright:0.1.0 .

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    CARGO_PROFILE_RELEASE_LTO=thin cargo build --locked --release --bins \
        --package matchwright \
        --package matchwright-frontend \
        --package matchwright-query \
        --package matchwright-backend \
        --package matchwright-director \
    && mkdir -p /out/bin /out/data \
    && cd target/release \
    && cp matchwright matchwright-frontend matchwright-query matchwright-backend \
        matchwright-director /out/bin

# The C library and the public certificate authorities, and no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /out/bin/ /usr/local/bin/
# A new volume mounted here takes this folder's owner.
COPY --from=build --chown=65532:65532 /out/data /var/lib/matchwright
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
# The data folder is matchwright-data in here.
WORKDIR /var/lib/matchwright
ENV MATCHWRIGHT_LISTEN=0.0.0.0
EXPOSE 50503 50504 50505 51503 51504 51505
CMD ["matchwright", "serve", "--make-key"]
