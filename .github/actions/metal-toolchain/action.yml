name: Metal toolchain
description: Makes sure that Apple's shader compiler works. Xcode 26 images sometimes lack it.
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        cd "$RUNNER_TEMP"
        echo 'kernel void probe() {}' > probe.metal
        if ! xcrun -sdk macosx metal -c probe.metal -o probe.air; then
          xcodebuild -downloadComponent MetalToolchain
          xcrun -sdk macosx metal -c probe.metal -o probe.air
        fi
