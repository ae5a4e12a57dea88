# `make run` and `make test` install what they need. See docs/desktop.md.

SYSTEM := $(shell uname -s)
export DESKTOP_TAGS := desktop,production,webkit2_41
# Go takes the version from git, and would fail in a checkout that git refuses to read.
export STAMP := -buildvcs=$(shell git rev-parse HEAD >/dev/null 2>&1 && echo auto || echo false)
LINT := build/tools/golangci-lint run --allow-parallel-runners
NPM := cd frontend && npm

ifeq ($(SYSTEM),Darwin)
# Without the minimum, which is also in Info.plist, the app needs the macOS that built it.
export CGO_CFLAGS += -O2 -mmacosx-version-min=12.0
export CGO_LDFLAGS += -mmacosx-version-min=12.0 -framework UniformTypeIdentifiers
endif

.PHONY: run build desktop app dist test test-dist lint test-go test-examples test-frontend test-desktop cross bench faults fuzz interop modules
.NOTPARALLEL:

ifeq ($(SYSTEM),Darwin)
run: app
	open build/bin/Airlock.app
else ifeq ($(DISPLAY)$(WAYLAND_DISPLAY),)
run: build
	@echo "There is no display, so this is the gate alone. Open the link below in a browser."
	build/bin/airlock serve --link
else
run: build desktop
	build/bin/airlock-desktop
endif

build:
	CGO_ENABLED=0 go build $(STAMP) -o build/bin/airlock .

desktop:
	@build/setup.sh desktop
	CGO_ENABLED=1 go build $(STAMP) -tags $(DESKTOP_TAGS) -o build/bin/airlock-desktop .

app: build desktop
	build/darwin/bundle.sh build/bin

# The systems that get the headless program as a file of its own.
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
dist:
	@build/setup.sh desktop dist
	TARGETS='$(TARGETS)' build/dist/dist.sh

test-dist: dist
	@build/setup.sh installs
	build/dist/test.sh $(INSTALLS)

test: lint test-go test-examples test-frontend test-desktop cross

lint:
	@build/setup.sh desktop lint
	$(LINT) ./...
	$(LINT) --build-tags $(DESKTOP_TAGS),interop,examples,dist . ./app/... ./build/... ./docs/examples

test-go:
	@build/setup.sh compiler redis bus
	@# The race detector would need a second build of Tailscale.
	go test -race $$(go list ./gateway/... ./mobileapi/... | grep -v /mobileapi/tailnet)
	go test ./mobileapi/tailnet/... $$(go list ./... | grep -Ev '/airlock/(gateway|mobileapi|docs|frontend/node_modules)(/|$$)')

test-examples:
	@build/setup.sh node examples
	cd docs/examples && npm run check
	cd docs/examples/python && black --check -q . && flake8 --max-line-length 88 . && mypy --strict --cache-dir /dev/null .
	go test -count=1 -tags examples ./docs/examples

test-frontend: build modules
	@build/setup.sh browser
	$(NPM) run check
	$(NPM) test

test-desktop: build desktop modules
ifeq ($(SYSTEM),Linux)
	@build/setup.sh xvfb
	$(NPM) run test:desktop
else
	@echo "Skipping the desktop tests, which need Xvfb and D-Bus."
endif

# The macOS app needs Apple's SDK, so elsewhere only its Go is checked.
cross:
	GOOS=windows GOARCH=amd64 CGO_ENABLED=0 go build -tags $(DESKTOP_TAGS) -ldflags '-H windowsgui' -o build/bin/windows/airlock-desktop.exe .
	GOOS=windows GOARCH=amd64 CGO_ENABLED=0 go build -o build/bin/windows/airlock.exe .
	GOOS=darwin GOARCH=arm64 CGO_ENABLED=0 go build ./...

bench: build desktop modules
	@build/setup.sh browser xvfb redis
	go run ./build/bench
	$(NPM) run bench
ifeq ($(SYSTEM),Linux)
	$(NPM) run bench:desktop
endif

faults:
	@build/setup.sh redis
	go test -count=1 -v -timeout 30m ./app/e2e -long -kills 500 -seed $(or $(SEED),0)

fuzz:
	@grep -ro --include='*_test.go' '^func Fuzz[A-Za-z]*' app gateway mobileapi | while IFS=': ' read -r file _ name; do \
		echo "$$name"; \
		go test "./$${file%/*}" -run '^$$' -fuzz "^$$name$$" -fuzztime $(or $(FUZZTIME),15s) -fuzzminimizetime 50x || exit; \
	done

interop: build
	@build/setup.sh node
	go test -tags interop -count=1 -timeout 30m ./build/interop

modules:
	@build/setup.sh node modules
