ARG BASE_IMAGE=golang:1.26
FROM --platform=$BUILDPLATFORM ${BASE_IMAGE} AS builder
ARG TARGETOS
ARG TARGETARCH
ARG VERSION
WORKDIR /workspace
COPY go.mod go.sum ./
COPY api api
COPY cmd cmd
COPY internal internal
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=${TARGETOS:-linux} GOARCH=${TARGETARCH} go build -trimpath -o out/ \
    -ldflags="-s -X github.com/tailnet-operator/tailnet-operator/internal/version.stamp=${VERSION}" ./cmd ./cmd/nameserver ./cmd/router && \
    mv out/cmd out/manager

FROM gcr.io/distroless/static:nonroot
COPY --from=builder /workspace/out/ /
USER 65532:65532
ENTRYPOINT ["/manager"]
