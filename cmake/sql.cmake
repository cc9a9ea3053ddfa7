# Compiles .sql files into the program.
#
#   rls_embed_sql(FOLDER)       Each FOLDER/some-name.sql becomes the header FOLDER/some-name.sql.h, which defines
#                               the text some_name_sql. Include it by its path from the project's root.
#   rls_embed_sql_list(FOLDER)  All of FOLDER's files become one header, FOLDER.sql.h, which holds an initialiser
#                               {"some-name", text} for each.
set(RLS_SQL_HEADERS ${PROJECT_BINARY_DIR}/sql)
include_directories(SYSTEM ${RLS_SQL_HEADERS})

function(rls_read_sql file literal)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  string(REGEX REPLACE "([\\\\\"?])" "\\\\\\1" text "${text}")
  string(REPLACE "\n" "\\n\"\n    \"" text "${text}")
  set(${literal} "\"${text}\"" PARENT_SCOPE)
endfunction()

# Leaves an unchanged header alone, so that nothing is compiled again.
function(rls_write_sql_header source text)
  file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${source})
  file(CONFIGURE OUTPUT ${RLS_SQL_HEADERS}/${path}.h CONTENT "@text@" @ONLY)
endfunction()

function(rls_embed_sql folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.sql)
  foreach(file ${files})
    cmake_path(GET file FILENAME name)
    string(MAKE_C_IDENTIFIER ${name} name)
    rls_read_sql(${file} literal)
    rls_write_sql_header(${file} "static const char ${name}[] =\n    ${literal};\n")
  endforeach()
endfunction()

function(rls_embed_sql_list folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.sql)
  set(entries "")
  foreach(file ${files})
    cmake_path(GET file STEM name)
    rls_read_sql(${file} literal)
    string(APPEND entries "{\"${name}\",\n    ${literal}},\n")
  endforeach()
  cmake_path(ABSOLUTE_PATH folder)
  rls_write_sql_header(${folder}.sql "${entries}")
endfunction()
