#!/usr/bin/env bash
# Builds the archives and the Debian packages into build/dist.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
cd "$REPO"
umask 022

have dpkg-deb || die "dpkg-deb is missing; install dpkg"
# The version sorts after Apache Sqoop's, and by the commit's time.
SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)
export SOURCE_DATE_EPOCH
version=1.4.7+$(TZ=UTC git log -1 --date=format-local:%Y%m%d%H%M --format=%cd.g%h)
out=$REPO/build/dist
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -rf "$out"
mkdir -p "$out"

# compile FILE, for the GOOS and GOARCH that are set
compile() { CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.buildVersion=$version -X main.buildCommit=$(git rev-parse HEAD)" -o "$1" ./cmd/sqoop; }

licences() {
  local module dir file
  echo "==> Go <==" && cat "$(go env GOROOT)/LICENSE"
  go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/sqoop | sort -u | while read -r module dir; do
    find "$dir" -maxdepth 1 -type f -iregex '.*/\(licen[cs]e\|unlicense\|copying\|notice\)[^/]*' | sort | while read -r file; do
      printf '\n==> %s: %s <==\n' "$module" "${file##*/}" && cat "$file"
    done
  done
}

share=$work/share
mkdir -p "$share"/{man/man1,doc/sqoop,bash-completion/completions,zsh/vendor-completions,fish/vendor_completions.d}
compile "$work/sqoop"
"$work/sqoop" man "$share/man/man1"
gzip -9n "$share"/man/man1/*
"$work/sqoop" completion bash >"$share/bash-completion/completions/sqoop"
"$work/sqoop" completion zsh >"$share/zsh/vendor-completions/_sqoop"
"$work/sqoop" completion fish >"$share/fish/vendor_completions.d/sqoop.fish"
cp -r README.md CONTRIBUTING.md docs "$share/doc/sqoop"
install -D -m 644 testdata/demo/shop.db "$share/doc/sqoop/testdata/demo/shop.db"
cp LICENSE "$share/doc/sqoop/copyright"
licences >"$share/doc/sqoop/third-party-licences"

# debian PREFIX ARCH
debian() {
  local root=$work/deb-$2
  mkdir -p "$root/DEBIAN"
  cp -a "$1" "$root/usr"
  cat >"$root/DEBIAN/control" <<CONTROL
Package: sqoop
Version: $version
Architecture: $2
Maintainer: The sqoop project <sqoop@localhost>
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Section: database
Priority: optional
Description: move tables between databases and HDFS or Hive
 A replacement for Apache Sqoop, with its command line, in one static binary.
CONTROL
  quietly dpkg-deb --root-owner-group -Zxz --build "$root" "$out/sqoop_${version}_$2.deb"
}

for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}; do
  os=${platform%/*} arch=${platform#*/}
  name=sqoop-$version-$os-$arch
  say "building $name"
  GOOS=$os GOARCH=$arch compile "$work/$name/bin/sqoop"
  cp -r "$share" "$work/$name"
  for page in "$share"/man/man1/sqoop-*; do
    ln -s sqoop "$work/$name/bin/$(basename "$page" .1.gz)"
  done
  ln -s sqoop "$work/$name/bin/sqoop-help"
  tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" -czf "$out/$name.tar.gz" "$name"
  [[ $os != linux ]] || debian "$work/$name" "$arch"
done
cd "$out"
sha256sum sqoop* >SHA256SUMS
ls
