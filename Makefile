# go-nvml's header uses what it has itself deprecated, at a hundred warnings a build.
export CGO_CFLAGS ?= -O2 -g -Wno-deprecated-declarations
export CGO_ENABLED := 1

.PHONY: build demo test dist clean

build:
	@ci/setup build
	go build -o bin/cordon ./cmd/cordon

demo:
	@ci/setup demo
	@$(MAKE) --no-print-directory build
	ci/demo

# ci/setup may leave a pytest in .tools/path. Go's cache of results cannot see
# that a compiler or a test framework has changed, hence -count=1.
test:
	@ci/setup test
	PATH="$$PWD/.tools/path:$$PATH" go test -count=1 -timeout 30m ./...

dist:
	ci/package/dist

clean:
	rm -rf bin build dist .tools
