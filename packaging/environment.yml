# What builds and tests Orrery on a Linux without apt. packaging/environment.sh installs it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  # The system root sets the oldest glibc that the build runs on.
  - gxx_linux-64=14
  - sysroot_linux-64=2.28
  - cmake
  - ninja
  - pkg-config
  - ccache
  - patchelf
  - binutils

  - tbb-devel
  - sleef
  - fmt
  - openssl
  - hdf5=1.14=nompi*
  - tomlplusplus
  - libzip
  - cli11
  - nlohmann_json
  - libmatio
  - pugixml
  - libutf8proc
  - fast_float
  - zlib
  - libiconv
  - libsndfile
  - eigen
  - libboost-devel
  - xbyak
  - cminpack
  - nlopt
  - xxhash
  - dlpack
  - libvulkan-headers
  - libvulkan-loader
  - glslang
  - spirv-tools

  - qt6-main=6.11
  - qt6-charts
  - vtk-base=9.6
  - vtk-io-ffmpeg=9.6  # The CMake files of vtk-base refer to it.
  - libegl-devel
  - libgl-devel
  - libopengl-devel
  - mesalib
  - fonts-conda-forge
  - ffmpeg

  - xorg-xvfb-server
  - poppler
  - gtest
  - gmock
  - python=3.12
  - numpy
  - h5py
  - pytest
  - pandas
  - openpyxl
  - scipy
  - xarray
