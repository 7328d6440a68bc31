# The conda package. In a checkout: rattler-build build --recipe ci/package/recipe.yaml
context:
  version: "0.1.0" # a test holds it to cmd/cordon/VERSION

package:
  name: cordon-ci
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script: ci/package/stage "$PREFIX"
  dynamic_linking:
    binary_relocation: false # both files need only the system's C library

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ stdlib('c') }}
    - go >=1.26

tests:
  - script: test "$(cordon --version)" = "cordon version ${{ version }}"
  - package_contents:
      files:
        - lib/cordon/*.so
        - share/doc/cordon/THIRD-PARTY-NOTICES.txt

about:
  homepage: https://github.com/cordon-ci/cordon
  summary: A test runner for CUDA code that names the kernel at fault
