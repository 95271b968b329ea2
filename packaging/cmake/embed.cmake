# Writes OUTPUT, a source file that holds the text of FILES under their paths from ROOT.
list(SORT FILES)
set(entries "")
foreach(path IN LISTS FILES)
    file(READ ${path} text)
    file(RELATIVE_PATH name ${ROOT} ${path})
    string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"compute/base/embedded.hpp\"
std::span<const orrery::EmbeddedFile> orrery::embedded_files() {
static const EmbeddedFile files[] = {
${entries}};
return files;
}
")
