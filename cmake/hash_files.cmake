# Writes to OUTPUT a C++ number that depends on SALT and on the contents of FILES.
foreach(file IN LISTS FILES)
  file(SHA256 "${file}" hash)
  string(APPEND SALT ${hash})
endforeach()
string(SHA256 hash "${SALT}")
string(SUBSTRING ${hash} 0 16 hash)
file(WRITE "${OUTPUT}" "0x${hash}U\n")
