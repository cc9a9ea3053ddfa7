pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
find_library(CSV_LIBRARY csv REQUIRED)
# Only the headers: the library is loaded when an s3:// path is first used.
pkg_check_modules(CURL REQUIRED libcurl)

add_library(rls-plot-index STATIC
  analysis/catalog.c
  analysis/event.c
  analysis/histogram.c
  analysis/int-map.c
  analysis/launches.c
  analysis/ledger.c
  analysis/sorter.c
  analysis/survey.c
  analysis/sweep.c
  analysis/timeline.c
  export/tensor-record.c
  export/tensor.c
  export/timeline.c
  export/venn.c
  indexer/indexer.c
  indexer/jobs.c
  indexer/listing.c
  indexer/merging.c
  indexer/pace.c
  indexer/reading.c
  indexer/shard.c
  indexer/watch.c
  readers/chrome-pairs.c
  readers/chrome.c
  readers/cprofile.c
  readers/csv.c
  readers/dependencies.c
  readers/js-path.c
  readers/json-document.c
  readers/kineto.c
  readers/nvidia-smi.c
  readers/pyinstrument.c
  readers/python.c
  readers/reader.c
  readers/rls-frames.c
  readers/rls-late.c
  readers/rls-run.c
  readers/rls-stays.c
  readers/rls-trace.c
  readers/rls-utilization.c
  readers/rlscope-costs.c
  readers/rlscope-phase.c
  readers/rlscope-utilization.c
  readers/rlscope.c
  readers/sagemaker-system.c
  readers/sagemaker-timeline.c
  readers/sagemaker.c
  readers/settings.c
  readers/timings.c
  readers/venn-file.c
  readers/venn-merge.c
  readers/venn.c
  readers/viztracer.c
  readers/wire.c
  readers/xplane.c
  readers/xprof-json.c
  readers/xprof-meaning.c
  readers/xprof.c
  runs/layout.c
  runs/members.c
  runs/names.c
  runs/runs.c
  scan/interner.c
  scan/record.c
  scan/scanner.c
  scan/shapes.c
  scan/skip.c
  scan/span.c
  source/ahead.c
  source/s3/block.c
  source/s3/credentials.c
  source/s3/endpoint.c
  source/s3/http.c
  source/s3/listing.c
  source/s3/memo.c
  source/s3/object.c
  source/s3/profile.c
  source/s3/request.c
  source/s3/signature.c
  source/source.c
  source/walk.c
  store/backup.c
  store/correct.c
  store/db.c
  store/derive.c
  store/revisit.c
  store/schema.c
  store/selection.c
  store/store.c
  store/units.c
  summary.c
  vocabulary.c)
target_link_libraries(rls-plot-index PUBLIC rls-common PkgConfig::SQLITE PkgConfig::JANSSON PRIVATE PkgConfig::ISAL)
target_link_libraries(rls-plot-index PRIVATE rls-trace-proto ${CSV_LIBRARY} m)
target_include_directories(rls-plot-index SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
target_link_libraries(rls-plot-index PRIVATE ${CMAKE_DL_LIBS})

# Every event passes through these files, which are optimised together at link time.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_AR AND NOT RLS_SANITIZE)
  file(GLOB hot analysis/*.c scan/*.c readers/chrome.c readers/rls-frames.c readers/rls-trace.c)
  set_source_files_properties(${hot} PROPERTIES COMPILE_OPTIONS "-O3;-flto=auto;-fno-tree-slp-vectorize")
  set(CMAKE_AR ${CMAKE_C_COMPILER_AR})
  set(CMAKE_RANLIB ${CMAKE_C_COMPILER_RANLIB})
endif()

foreach(command rls-index rls-export)
  add_executable(${command} ${command}.c)
  target_link_libraries(${command} PRIVATE rls-plot-index)
  install(TARGETS ${command})
endforeach()
