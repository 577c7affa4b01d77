package widgets

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"html"
	"image/png"
	"strings"

	"github.com/qnnlab/qnnlab/kernelext/nb/display"
)

// formatHTML returns outputs as HTML, in the style of JupyterLab's own.
func formatHTML(outputs []display.Output) string {
	var b strings.Builder
	for _, o := range outputs {
		// With its size given, an image does not move the page while it is decoded.
		if size, err := png.DecodeConfig(bytes.NewReader(o.PNG)); err == nil {
			width := cmp.Or(o.Width, size.Width)
			fmt.Fprintf(&b, `<img alt="%s" width="%d" height="%d" style="display:block;max-width:100%%;height:auto" src="data:image/png;base64,%s">`,
				html.EscapeString(o.Text), width, width*size.Height/size.Width, base64.StdEncoding.EncodeToString(o.PNG))
		} else if o.HTML != "" {
			b.WriteString(o.HTML)
		} else if o.Text != "" {
			fmt.Fprintf(&b, `<pre style="margin:0 0 4px;white-space:pre-wrap">%s</pre>`, html.EscapeString(o.Text))
		}
	}
	return `<div class="jp-RenderedHTMLCommon tex2jax_ignore mathjax_ignore" style="line-height:1.4">` + b.String() + "</div>"
}

func formatText(outputs []display.Output) string {
	var lines []string
	for _, o := range outputs {
		if o.Text != "" {
			lines = append(lines, strings.TrimSuffix(o.Text, "\n"))
		}
	}
	return strings.Join(lines, "\n")
}
