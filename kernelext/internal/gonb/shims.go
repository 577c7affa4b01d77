package gonb

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const placeholderName = "qnnlab-placeholder"

// goShim creates GoNB's module from the template. Asked to build a cell, it records the
// flags, and makes the placeholder the executable.
const goShim = `case "$*" in
"mod init gonb_"*) { echo "module $3"; cat %[1]s/go.mod; } >go.mod && cat %[1]s/go.sum >go.sum; exit ;;
"build -o $GONB_TMP_DIR/gonb_"*) output=$3; shift 3 ;;
"test -c -o $GONB_TMP_DIR/gonb_"*) output=$4; shift 4 ;;
*) exec %[2]s "$@" ;;
esac
printf '%%s\0' "$@" >%[3]s && exec /bin/ln -sf %[4]s "$output"`

func (c *Client) getPathPrefix() string {
	return c.config.Workspace.GetPath(shimDirectory) + string(filepath.ListSeparator)
}

// writeShims writes the programs that GoNB finds first on its PATH. They skip GoNB's
// own work, and run the real program for any other use, as in a cell's "!go version".
func (c *Client) writeShims() error {
	w := c.config.Workspace
	if err := os.Mkdir(w.GetPath(shimDirectory), 0o700); err != nil {
		return err
	}
	skip := func(pattern, tool string) string {
		return `case "$*" in ` + pattern + `) ;; *) exec ` + quoteWords(filepath.Join(c.config.Tools, tool)) + ` "$@" ;; esac`
	}
	for name, script := range map[string]string{
		"go": fmt.Sprintf(goShim, quoteWords(c.config.Template), quoteWords(c.config.GoCommand),
			quoteWords(w.GetPath(flagsFile)), quoteWords(w.GetPath(shimDirectory, placeholderName))),
		"goimports":     skip(`"-w $GONB_TMP_DIR/main"*.go`, "goimports"),
		"gopls":         skip(`"-listen unix;$GONB_TMP_DIR/"*`, "gopls"),
		placeholderName: "exec " + quoteWords(c.config.Placeholder...) + " " + quoteWords(w.GetPath(launchSocket)) + ` "$@"`,
	} {
		if err := os.WriteFile(w.GetPath(shimDirectory, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
			return err
		}
	}
	return nil
}

// quoteWords returns the shell text of the given words.
func quoteWords(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
