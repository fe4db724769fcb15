# cmake -DHEADERS=FILE... -DOUTPUT=FILE -P require-declared.cmake writes the linker's options that
# make it an error to lack any function that the headers declare.

set(options "")
foreach(header ${HEADERS})
  file(READ ${header} text)
  string(REGEX MATCHALL "\nTOISE_(API|INTERNAL)[^;(]*\\(" declarations "${text}")
  foreach(declaration ${declarations})
    string(REGEX MATCH "([a-z0-9_]+)\\($" unused "${declaration}")
    string(APPEND options "--require-defined=${CMAKE_MATCH_1}\n")
  endforeach()
endforeach()
file(WRITE ${OUTPUT} "${options}")
