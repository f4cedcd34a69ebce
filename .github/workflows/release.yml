# A tag such as v0.2.0 builds and tests the packages, pushes the images, and drafts a release.
name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    container:
      image: node:24-bookworm
      # The tests mount and enter roots of their own.
      options: --privileged
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: npm run package
      - run: npm test -- test/deep/package.test.ts test/deep/image.test.ts
      - run: npm pack ./clients/typescript --pack-destination dist-package
      - run: sha256sum -- headrace* > SHA256SUMS
        working-directory: dist-package
      - uses: actions/upload-artifact@v4
        with:
          name: package
          path: dist-package
          compression-level: 0
          if-no-files-found: error

  publish:
    needs: package
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          name: package
          path: dist-package
      - name: Push the images
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          for target in cpu gpu; do
            image="ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}-$target"
            docker build --target "$target" --build-context package=dist-package --tag "$image" .
            docker push "$image"
          done
      - name: Draft the release
        run: |
          awk -v heading="## ${GITHUB_REF_NAME#v}" '/^## / { within = $0 == heading; next } within' CHANGELOG.md > notes.md
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file notes.md dist-package/*
