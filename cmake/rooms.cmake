# A room is a folder of src/ built as one library. It may use the rooms added before it, and no other.

if(CMAKE_SCRIPT_MODE_FILE)
  string(REPLACE "," ";" ROOMS "${ROOMS}")
  foreach(room IN LISTS ROOMS)
    list(APPEND allowed ${room})
    file(GLOB_RECURSE files src/${room}/*.h src/${room}/*.cpp)
    foreach(file IN LISTS files)
      file(STRINGS ${file} includes REGEX "^#include \"")
      foreach(include IN LISTS includes)
        string(REGEX REPLACE "^#include \"([^/]*)/.*" "\\1" used "${include}")
        if(NOT used IN_LIST allowed)
          message(FATAL_ERROR "${file}: ${room}/ may not use ${used}/ (see docs/architecture.md)")
        endif()
      endforeach()
    endforeach()
  endforeach()
  return()
endif()

# add_room(NAME [LIBRARY...]). What lies in a folder named module/ is built apart, and loaded when it is needed.
macro(add_room name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/module/[^/]*$")
  if(sources)
    add_library(penstock_${name} STATIC ${sources})
    target_include_directories(penstock_${name} PUBLIC src)
    target_link_libraries(penstock_${name} PUBLIC ${last_room} ${ARGN})
    set(last_room penstock_${name})
    list(APPEND rooms ${name})
  endif()
endmacro()

# add_module(NAME SOURCE [LIBRARY...]) builds NAME.so, which must stay beside the program.
function(add_module name source)
  add_library(${name} MODULE ${source})
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden)
  target_include_directories(${name} PRIVATE src)
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

# Makes every build fail on an include that points at a later room.
function(check_rooms)
  list(JOIN rooms "," names)
  add_custom_target(check_rooms
    COMMAND ${CMAKE_COMMAND} -DROOMS=${names} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  add_dependencies(penstock_base check_rooms)
endfunction()
