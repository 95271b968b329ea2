orrery_layer(models EXCLUDE "/simd/")
orrery_simd(models */simd/*.cpp)
target_link_libraries(orrery_models PUBLIC orrery_compute PRIVATE PkgConfig::sleef Eigen3::Eigen)
