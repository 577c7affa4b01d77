package glyph

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/adrg/xdg"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// A fontLibrary finds installed fonts that have a glyph. A font that it has returned keeps its file open.
type fontLibrary struct {
	directories []string

	mu    sync.Mutex
	paths []string // of the font files, with the preferred first; nil until the first search
	inUse []*sfnt.Font
	found map[rune]*sfnt.Font // nil for a rune that no font has
}

var systemFonts = &fontLibrary{directories: xdg.FontDirs}

var (
	fontFilePattern = regexp.MustCompile(`(?i)\.(ttf|otf|ttc|otc)$`)
	sansPattern     = regexp.MustCompile(`(?i)sans|gothic|hei|arial|pingfang|msyh|meiryo|malgun|角ゴ`)
	variantPattern  = regexp.MustCompile(`(?i)bold|black|light|thin|medium|italic|oblique|mono|condensed|lastresort| W[0-25-9]`)
)

// findFont returns a font that has the glyph of r, or nil. It prefers a font that is in use, and then a regular sans-serif one.
func (l *fontLibrary) findFont(r rune) *sfnt.Font {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.found == nil {
		l.paths, l.found = listFontFiles(l.directories), map[rune]*sfnt.Font{}
	}
	f, ok := l.found[r]
	if ok {
		return f
	}
	if i := slices.IndexFunc(l.inUse, func(f *sfnt.Font) bool { return hasOutline(f, r) }); i >= 0 {
		f = l.inUse[i]
	}
	for i := 0; f == nil && i < len(l.paths); i++ {
		if f = openFont(l.paths[i], r); f != nil {
			l.inUse = append(l.inUse, f)
		}
	}
	l.found[r] = f
	return f
}

func listFontFiles(directories []string) (paths []string) {
	for _, directory := range directories {
		_ = fs.WalkDir(os.DirFS(directory), ".", func(path string, _ fs.DirEntry, _ error) error { // most of the directories do not exist
			if fontFilePattern.MatchString(path) {
				paths = append(paths, filepath.Join(directory, path))
			}
			return nil
		})
	}
	rankFile := func(path string) (rank int) {
		if variantPattern.MatchString(filepath.Base(path)) {
			rank += 2
		}
		if !sansPattern.MatchString(filepath.Base(path)) {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(paths, func(a, b string) int { return rankFile(a) - rankFile(b) })
	return paths
}

// openFont returns the first font in a file if it has the glyph of r, and otherwise nil.
func openFont(path string, r rune) *sfnt.Font {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	if collection, err := sfnt.ParseCollectionReaderAt(file); err == nil {
		if f, err := collection.Font(0); err == nil && hasOutline(f, r) {
			return f
		}
	}
	_ = file.Close()
	return nil
}

// hasOutline is false for a font that lacks r, or that has only a bitmap of it.
func hasOutline(f *sfnt.Font, r rune) bool {
	index, _ := f.GlyphIndex(nil, r)
	if index == 0 {
		return false
	}
	segments, err := f.LoadGlyph(nil, index, fixed.Int26_6(f.UnitsPerEm()), nil)
	return err == nil && len(segments) > 0
}
