# Builds the OpenAPI file and the web app, and puts them into the server with the templates and migrations.

find_program(node node REQUIRED)
set(generated ${PROJECT_BINARY_DIR}/generated)
set(web ${PROJECT_SOURCE_DIR}/web)

file(GLOB_RECURSE api_parts CONFIGURE_DEPENDS src/server/*.yaml)
add_custom_command(OUTPUT ${generated}/openapi.json
  COMMAND ${node} scripts/openapi.ts ${generated}/openapi.json
  DEPENDS ${api_parts} ${web}/scripts/openapi.ts
  WORKING_DIRECTORY ${web} COMMENT "Merging the OpenAPI file")

file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS web/src/* web/public/*)
list(FILTER web_sources EXCLUDE REGEX "\\.d\\.ts$")
add_custom_command(OUTPUT ${generated}/web/index.html
  COMMAND ${node} node_modules/vite/bin/vite.js build --logLevel warn --emptyOutDir --outDir ${generated}/web
  DEPENDS ${web_sources} ${web}/index.html ${web}/package-lock.json ${web}/vite.config.ts
  WORKING_DIRECTORY ${web} COMMENT "Building the web app")

file(GLOB_RECURSE plain_files CONFIGURE_DEPENDS examples/* src/server/*.sql)
add_custom_command(OUTPUT ${generated}/embedded.cpp
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DGENERATED=${generated} -DOUTPUT=${generated}/embedded.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${generated}/openapi.json ${generated}/web/index.html ${plain_files} cmake/embed.cmake
  COMMENT "Embedding files")
# A library of its own, so that the server's sources need not wait for it.
add_library(penstock_embedded STATIC ${generated}/embedded.cpp)
target_include_directories(penstock_embedded PRIVATE src)
