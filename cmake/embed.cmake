# Writes OUTPUT, the source of embedded_files() in src/server/embedded.h. Run with SOURCE (the checkout) and GENERATED.

set(entries)
# add_files(PREFIX FOLDER PATTERN)
macro(add_files prefix folder pattern)
  file(GLOB_RECURSE names RELATIVE ${folder} ${folder}/${pattern})
  foreach(name IN LISTS names)
    list(APPEND entries "${prefix}${name}|${folder}/${name}")
  endforeach()
endmacro()
add_files(examples/ ${SOURCE}/examples *)
add_files(migrations/ ${SOURCE}/src/server *.sql)
add_files(web/ ${GENERATED}/web *)
list(APPEND entries "openapi.json|${GENERATED}/openapi.json")
list(SORT entries)

set(number 0)
foreach(entry IN LISTS entries)
  string(REPLACE "|" ";" entry "${entry}")
  list(GET entry 0 name)
  list(GET entry 1 path)
  # The hash shows a change of content to ccache.
  file(SHA1 ${path} hash)
  string(APPEND arrays "const unsigned char f${number}[] = {  // ${hash}\n#embed \"${path}\" suffix(,)\n0};\n")
  string(APPEND table "    {\"${name}\", {reinterpret_cast<const char*>(f${number}), sizeof f${number} - 1}},\n")
  math(EXPR number "${number} + 1")
endforeach()

file(WRITE ${OUTPUT} "#include \"server/embedded.h\"
namespace {
${arrays}}
std::span<const penstock::server::EmbeddedFile> penstock::server::embedded_files() {
  static const EmbeddedFile files[] = {
${table}  };
  return files;
}
")
