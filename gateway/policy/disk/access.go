package disk

// A Mode is what a call does with a path.
type Mode uint8

// The modes.
const (
	// Mention is text given to a program that may or may not use it as a path.
	Mention Mode = iota
	// List sees names and sizes, but no contents.
	List
	Read
	Write
)

// An Access is one use of a path by a call.
type Access struct {
	Mode Mode
	Path string
	// Dirs holds each folder that a relative Path may start from: "" where the
	// call names none, and nil where only running it would tell.
	Dirs []string
	// Unknown says that Path is only the part known before the call runs.
	Unknown bool
	// Inherited says that an unknown Path comes from a variable that the call did not set.
	Inherited bool
	// Tree is set when the access also reaches the files under Path.
	Tree *Filter
	// Redirect says that the shell opens the file, not a program.
	Redirect bool
	// Part is the text in the call that names the path.
	Part string
}
