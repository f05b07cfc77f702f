# CPack runs this on the staged files. Debian's zsh doesn't search site-functions under /usr.
if(CPACK_GENERATOR STREQUAL DEB)
  set(zsh ${CPACK_TEMPORARY_DIRECTORY}/usr/share/zsh)
  file(RENAME ${zsh}/site-functions ${zsh}/vendor-completions)
endif()
