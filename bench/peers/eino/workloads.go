package main

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/callbacks"
	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"
)

func step(body func(int) int) *compose.Lambda {
	return compose.InvokableLambda(func(_ context.Context, n int) (int, error) { return body(n), nil })
}

func inc(n int) int { return n + 1 }

func row(ctx context.Context, length int) compose.Runnable[int, int] {
	nodes := compose.NewChain[int, int]()
	for range length {
		nodes.AppendLambda(step(inc))
	}
	return must(nodes.Compile(ctx))
}

func chain(ctx context.Context, length int) func() bool {
	flow := row(ctx, length)
	return func() bool { return must(flow.Invoke(ctx, 0)) == length }
}

func callback(ctx context.Context, length int) func() bool {
	flow := row(ctx, length)
	idle := callbacks.NewHandlerBuilder().
		OnStartFn(func(ctx context.Context, _ *callbacks.RunInfo, _ callbacks.CallbackInput) context.Context { return ctx }).
		OnEndFn(func(ctx context.Context, _ *callbacks.RunInfo, _ callbacks.CallbackOutput) context.Context {
			return ctx
		}).
		Build()
	return func() bool { return must(flow.Invoke(ctx, 0, compose.WithCallbacks(idle))) == length }
}

func loop(ctx context.Context, steps int) func() bool {
	graph := compose.NewGraph[int, int]()
	check(graph.AddLambdaNode("a", step(inc)))
	check(graph.AddLambdaNode("b", step(inc)))
	check(graph.AddEdge(compose.START, "a"))
	check(graph.AddEdge("a", "b"))
	check(graph.AddBranch("b", compose.NewGraphBranch(func(_ context.Context, n int) (string, error) {
		if n < steps {
			return "a", nil
		}
		return compose.END, nil
	}, map[string]bool{"a": true, compose.END: true})))
	flow := must(graph.Compile(ctx, compose.WithMaxRunSteps(steps+1)))
	return func() bool { return must(flow.Invoke(ctx, 0)) == steps }
}

func spread(ctx context.Context, width int, body func(int) int) func() bool {
	lanes := compose.NewParallel()
	for index := range width {
		lanes.AddLambda(strconv.Itoa(index), step(body))
	}
	sum := compose.InvokableLambda(func(_ context.Context, values map[string]any) (total int, _ error) {
		for _, value := range values {
			total += value.(int)
		}
		return total, nil
	})
	flow := must(compose.NewChain[int, int]().AppendLambda(step(inc)).AppendParallel(lanes).AppendLambda(sum).Compile(ctx))
	return func() bool { return must(flow.Invoke(ctx, 0)) == 2*width }
}

func fanOut(ctx context.Context, width int) func() bool { return spread(ctx, width, inc) }

func compute(ctx context.Context, width int) func() bool {
	return spread(ctx, width, func(n int) int {
		for started := time.Now(); time.Since(started) < 20*time.Millisecond; {
		}
		return n + 1
	})
}

func stream(ctx context.Context, count int) func() bool {
	hops := compose.NewChain[string, string]()
	for range 10 {
		hops.AppendLambda(compose.TransformableLambda(
			func(_ context.Context, chunks *schema.StreamReader[string]) (*schema.StreamReader[string], error) {
				return schema.StreamReaderWithConvert(chunks, func(chunk string) (string, error) { return chunk, nil }), nil
			}))
	}
	flow := must(hops.Compile(ctx))
	return func() bool {
		chunks := make([]string, count)
		for index := range chunks {
			chunks[index] = strings.Clone("chunk")
		}
		output := must(flow.Transform(ctx, schema.StreamReaderFromArray(chunks)))
		defer output.Close()
		for read := 0; ; read++ {
			if _, err := output.Recv(); err != nil {
				return err == io.EOF && read == count
			}
		}
	}
}

// adder calls `add` once a turn, and then answers with the last result.
type adder struct{ rounds int }

func (m adder) Generate(_ context.Context, messages []*schema.Message, _ ...model.Option) (*schema.Message, error) {
	turn := len(messages) / 2
	if turn == m.rounds {
		return schema.AssistantMessage(messages[len(messages)-1].Content, nil), nil
	}
	call := schema.FunctionCall{Name: "add", Arguments: fmt.Sprintf(`{"a":%d,"b":1}`, turn)}
	return schema.AssistantMessage("", []schema.ToolCall{{ID: fmt.Sprint("c", turn), Function: call}}), nil
}

func (m adder) Stream(ctx context.Context, messages []*schema.Message, _ ...model.Option) (*schema.StreamReader[*schema.Message], error) {
	return schema.StreamReaderFromArray([]*schema.Message{must(m.Generate(ctx, messages))}), nil
}

func (m adder) WithTools([]*schema.ToolInfo) (model.ToolCallingChatModel, error) { return m, nil }

type terms struct {
	A int `json:"a"`
	B int `json:"b"`
}

func react(ctx context.Context, rounds int) func() bool {
	add := must(utils.InferTool("add", "Adds.", func(_ context.Context, in terms) (int, error) { return in.A + in.B, nil }))
	agent := must(adk.NewChatModelAgent(ctx, &adk.ChatModelAgentConfig{
		Name: "adder", Description: "Adds.", Model: adder{rounds}, MaxIterations: rounds + 1,
		ToolsConfig: adk.ToolsConfig{ToolsNodeConfig: compose.ToolsNodeConfig{Tools: []tool.BaseTool{add}}},
	}))
	runner := adk.NewRunner(ctx, adk.RunnerConfig{Agent: agent})
	return func() bool {
		events, last := runner.Query(ctx, "Count."), ""
		for event, more := events.Next(); more; event, more = events.Next() {
			check(event.Err)
			last = event.Output.MessageOutput.Message.Content
		}
		return last == strconv.Itoa(rounds)
	}
}

type notes struct{ Text string }

type checkpoints map[string][]byte

func (c checkpoints) Get(_ context.Context, id string) ([]byte, bool, error) {
	saved, found := c[id]
	return saved, found, nil
}

func (c checkpoints) Set(_ context.Context, id string, saved []byte) error {
	c[id] = saved
	return nil
}

func pause(ctx context.Context, bytes int) func() bool {
	schema.RegisterName[*notes]("notes")
	nodes := compose.NewChain[int, int](compose.WithGenLocalState(func(context.Context) *notes {
		return &notes{strings.Repeat("x", bytes)}
	}))
	for index := range 5 {
		nodes.AppendLambda(step(inc), compose.WithNodeKey(strconv.Itoa(index)))
	}
	store := checkpoints{}
	flow := must(nodes.Compile(ctx, compose.WithCheckPointStore(store), compose.WithInterruptBeforeNodes([]string{"2"})))
	return func() bool {
		clear(store)
		_, err := flow.Invoke(ctx, 0, compose.WithCheckPointID("run"))
		_, paused := compose.ExtractInterruptInfo(err)
		return paused && must(flow.Invoke(ctx, 0, compose.WithCheckPointID("run"))) == 5
	}
}

func concurrent(ctx context.Context, runs int) func() bool {
	sleep := step(func(n int) int {
		time.Sleep(100 * time.Millisecond)
		return n
	})
	flow := must(compose.NewChain[int, int]().AppendLambda(step(inc)).AppendLambda(step(inc)).
		AppendLambda(sleep).AppendLambda(step(inc)).AppendLambda(step(inc)).Compile(ctx))
	return func() bool {
		var all sync.WaitGroup
		var total atomic.Int64
		for range runs {
			all.Add(1)
			go func() {
				defer all.Done()
				total.Add(int64(must(flow.Invoke(ctx, 0))))
			}()
		}
		all.Wait()
		return total.Load() == int64(4*runs)
	}
}
