//go:build slow

package mockmodel

import "crypto/rand"

func answerAsOpenAI(s stream, reply Reply) {
	item := object{"type": "message", "id": rand.Text(), "role": "assistant", "content": []object{{"type": "output_text", "text": reply.Text}}}
	if reply.Tool != "" {
		item = object{"type": "function_call", "call_id": rand.Text(), "name": reply.Tool, "arguments": asJSON(reply.Args)}
	}
	response := object{"id": rand.Text()}
	s.event("response.created", object{"response": response})
	s.event("response.output_item.done", object{"item": item})
	s.event("response.completed", object{"response": response})
}

func answerAsAnthropic(s stream, reply Reply) {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": reply.Text}, "end_turn"
	if reply.Tool != "" {
		block = object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": reply.Tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": asJSON(reply.Args)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	s.event("message_start", object{"message": object{
		"type": "message", "id": rand.Text(), "role": "assistant", "model": "mock", "content": []object{}, "usage": usage,
	}})
	s.event("content_block_start", object{"index": 0, "content_block": block})
	s.event("content_block_delta", object{"index": 0, "delta": delta})
	s.event("content_block_stop", object{"index": 0})
	s.event("message_delta", object{"delta": object{"stop_reason": stop}, "usage": usage})
	s.event("message_stop", object{})
}

func answerAsGemini(s stream, reply Reply) {
	part := object{"text": reply.Text}
	if reply.Tool != "" {
		part = object{"functionCall": object{"name": reply.Tool, "args": reply.Args}}
	}
	s.data(object{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}}})
}
