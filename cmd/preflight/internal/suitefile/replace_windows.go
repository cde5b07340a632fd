package suitefile

import "os"

// takeIdentity reports false: on Windows, only writing in place keeps a file's owner, access list and links.
func takeIdentity(*os.File, os.FileInfo) bool { return false }
