# Builds the `engine` target under the sanitizers in HEADRACE_SANITIZE.

# Instrumented code takes far longer to optimize than the tests take to run it.
list(APPEND cxx_options -fsanitize=${HEADRACE_SANITIZE} -fno-sanitize-recover=all -Og -g1 -Wno-maybe-uninitialized)
target_link_options(engine PUBLIC -fsanitize=${HEADRACE_SANITIZE})
target_compile_definitions(engine PUBLIC HEADRACE_SANITIZED)

# Half of that time goes to templates that every file needs, so each folder of native/ and of native/ops/ is one unit.
# Many files have a `kDType` or a `kRegistration`, so constants get a suffix. Other file-local names must differ.
set(units "")
foreach(source ${engine_sources})
  file(READ ${source} code)
  get_source_file_property(own_options ${source} COMPILE_OPTIONS)
  # Highway includes such a file again for each instruction set.
  if(own_options OR code MATCHES "HWY_TARGET_INCLUDE")
    continue()
  endif()
  file(RELATIVE_PATH path ${CMAKE_CURRENT_LIST_DIR} ${source})
  string(REGEX MATCH "^(ops/)?[a-z_]+/|^ops" folder ${path})
  string(MAKE_C_IDENTIFIER ${folder} unit)
  string(MAKE_C_IDENTIFIER ${path} suffix)
  string(REGEX MATCHALL "\nconst(expr)? [A-Za-z0-9_:<> ]+ k[A-Z][A-Za-z0-9]*" constants "${code}")
  list(TRANSFORM constants REPLACE "^\n.* " "")
  # Not one that shares its name with an enumerator in use.
  string(REGEX MATCHALL "::k[A-Z][A-Za-z0-9]*" qualified "${code}")
  list(TRANSFORM qualified REPLACE "::" "")
  list(REMOVE_ITEM constants "" ${qualified})
  list(TRANSFORM constants REPLACE "(.+)" "#define \\1 \\1_${suffix}\n" OUTPUT_VARIABLE before)
  list(TRANSFORM constants REPLACE "(.+)" "#undef \\1\n" OUTPUT_VARIABLE after)
  string(APPEND text_of_${unit} ${before} "#include \"${source}\"\n" ${after})
  set_source_files_properties(${source} PROPERTIES HEADER_FILE_ONLY ON)
  list(APPEND units ${unit})
endforeach()

list(REMOVE_DUPLICATES units)
foreach(unit ${units})
  file(CONFIGURE OUTPUT units/${unit}.cc CONTENT "${text_of_${unit}}" @ONLY)
  target_sources(engine PRIVATE ${CMAKE_BINARY_DIR}/units/${unit}.cc)
  # GCC takes an included file for a header, whose classes should have no members of file-local types.
  set_source_files_properties(${CMAKE_BINARY_DIR}/units/${unit}.cc PROPERTIES COMPILE_OPTIONS -Wno-subobject-linkage)
endforeach()
