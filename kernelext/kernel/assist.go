package kernel

import (
	"context"
	"log"
	"time"
	"unicode/utf8"

	"github.com/qnnlab/qnnlab/kernelext/cell"
	"github.com/qnnlab/qnnlab/kernelext/internal/gobuild"
	"github.com/qnnlab/qnnlab/kernelext/internal/gopls"
	"github.com/qnnlab/qnnlab/kernelext/internal/jupyter"
)

// assistTimeout bounds the time of a completion or of help.
const assistTimeout = 30 * time.Second

// getCursor returns the code of a request and its cursor as a byte offset.
// Jupyter counts in code points.
func getCursor(request *jupyter.Message) (code string, cursor int) {
	var content struct {
		Code   string
		Cursor int `json:"cursor_pos"`
	}
	request.DecodeContent(&content)
	runes := []rune(content.Code)
	return string(runes), len(string(runes[:min(max(content.Cursor, 0), len(runes))]))
}

// analyzeDraft calls analyze with the scope and environment of a cell that is being typed.
func (k *kernel) analyzeDraft(ctx context.Context, analyze func(cell.Scope, cell.Environment)) {
	ctx, cancel := context.WithTimeout(ctx, assistTimeout)
	defer cancel()
	defer func() {
		if value := recover(); value != nil { // a panic would end the kernel, and lose every variable
			log.Printf("qnnlab kernel: analyzing a draft: %v", value)
		}
	}()
	if env, err := k.newEnvironment(ctx, gobuild.UseModule); err == nil {
		scope := k.scope
		scope.Serial, scope.CellID = scope.Serial+1, ""
		analyze(scope, env)
	}
}

// completeName answers a complete_request from the type checker. JupyterLab drops a
// reply after one second, which is less than gopls takes to start.
func (k *kernel) completeName(ctx context.Context, request *jupyter.Message) object {
	code, cursor := getCursor(request)
	matches, start := []string{}, cursor
	k.analyzeDraft(ctx, func(scope cell.Scope, env cell.Environment) {
		matches, start = cell.Complete(code, cursor, scope, env)
	})
	return object{
		"status": "ok", "matches": matches, "metadata": object{},
		"cursor_start": utf8.RuneCountInString(code[:start]), "cursor_end": utf8.RuneCountInString(code[:cursor]),
	}
}

// inspectName answers an inspect_request from gopls. Only the draft is made in the
// queue, so that cells and completions do not wait for gopls to start.
func (k *kernel) inspectName(ctx context.Context, request *jupyter.Message) {
	code, cursor := getCursor(request)
	query := gopls.Query{Offset: -1}
	k.analyzeDraft(ctx, func(scope cell.Scope, env cell.Environment) {
		draft := cell.NewDraft(code, cell.FindSubject(code, cursor), scope, env)
		query = gopls.Query{Source: draft.Text, Offset: draft.Cursor, Environ: k.settings.Environ, Generation: k.builder.Generation}
	})
	go k.runBusy(request, func() {
		ctx, cancel := context.WithTimeout(ctx, assistTimeout)
		defer cancel()
		data := object{}
		if text, err := k.gopls.Describe(ctx, query); err != nil {
			log.Printf("qnnlab kernel: gopls: %v", err)
		} else if text = cell.RestoreNames(text); text != "" {
			data = object{"text/markdown": text, "text/plain": text}
		}
		k.sockets.Shell.Send(request.NewReply(object{"status": "ok", "found": len(data) > 0, "data": data, "metadata": object{}}))
	})
}
