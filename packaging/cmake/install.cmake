set(packaging ${PROJECT_SOURCE_DIR}/packaging)

if(SKBUILD)  # The wheel has only the library, with all that it needs.
    install(CODE "execute_process(COMMAND ${packaging}/carry-libraries \"$<TARGET_SONAME_FILE:orrery_core>\"
        \"\${CMAKE_INSTALL_PREFIX}/orrery\" COMMAND_ERROR_IS_FATAL ANY)")
    return()
endif()

# ---- The program, and the library for C
file(RELATIVE_PATH from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(orrery PROPERTIES INSTALL_RPATH "$ORIGIN/${from_programs}")
install(TARGETS orrery orrery_core)
install(FILES ${PROJECT_SOURCE_DIR}/app/api/orrery.h TYPE INCLUDE)

include(CMakePackageConfigHelpers)
set(made ${PROJECT_BINARY_DIR}/packaging)
configure_package_config_file(${packaging}/cmake/OrreryConfig.cmake.in ${made}/OrreryConfig.cmake
    INSTALL_DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Orrery PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(${made}/OrreryConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${made}/OrreryConfig.cmake ${made}/OrreryConfigVersion.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Orrery)
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${packaging}/orrery.pc.in ${made}/orrery.pc @ONLY)
install(FILES ${made}/orrery.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/app/api/r ${PROJECT_SOURCE_DIR}/app/api/julia DESTINATION ${CMAKE_INSTALL_DATADIR}/orrery)

# ---- Help
add_custom_command(OUTPUT ${made}/orrery.1 COMMAND ${packaging}/make-man-page $<TARGET_FILE:orrery> ${made}/orrery.1
    DEPENDS orrery ${packaging}/make-man-page VERBATIM)
add_custom_target(orrery_man_page ALL DEPENDS ${made}/orrery.1)
install(FILES ${made}/orrery.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${packaging}/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME orrery)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/orrery/manual
    FILES_MATCHING PATTERN *.md PATTERN *.png)

# ---- The desktop
if(ORRERY_WINDOW)
    install(TARGETS orrery_window LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/orrery-modules)
    install(FILES ${packaging}/desktop/org.orrery.Orrery.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications)
    install(FILES ${packaging}/desktop/org.orrery.Orrery.metainfo.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/metainfo)
    install(FILES ${packaging}/desktop/orrery-mime.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/mime/packages RENAME orrery.xml)
    install(FILES ${PROJECT_SOURCE_DIR}/resources/orrery.svg DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps)
endif()
