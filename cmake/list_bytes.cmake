# Writes the bytes of INPUT to OUTPUT as an initializer list. Unlike #embed, ccache can see a change in it.
file(READ "${INPUT}" digits HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
file(WRITE "${OUTPUT}" "${bytes}\n")
