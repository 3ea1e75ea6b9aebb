#include "vocabulary/markers.h"

const fm_markers fm_reasoning_markers[] = {
    {"<think>", "</think>"},
    {"<|channel>thought", "<channel|>"},                               /* Gemma 4 */
    {"<|channel|>analysis<|message|>", "<|channel|>final<|message|>"}, /* gpt-oss */
    {"<|channel|>analysis<|message|>", "<|constrain|>json<|message|>"},
    {"[THINK]", "[/THINK]"}, /* Magistral */
    {"<seed:think>", "</seed:think>"},
    {"<|START_THINKING|>", "<|END_THINKING|>"},          /* Cohere */
    {"<|open|>think<|sep|>", "<|open|>response<|sep|>"}, /* Kimi K3 */
    {u8"\u25c1think\u25b7", u8"\u25c1/think\u25b7"},     /* Kimi-VL */
    {"<mm:think>", "</mm:think>"},
    {"<ifm|think>", "</ifm|think>"},
    {"<think:opensource>", "</think:opensource>"},
    {"<|inner_prefix|>", "<|inner_suffix|>"}, /* Apertus */
    {"<|think|>", "<|content|>"},             /* Solar Open */
    {"<|content_thinking|>", "<|content_text|>"},
    {"Here are my reasoning steps:", "[BEGIN FINAL RESPONSE]"}, /* Apriel */
    {NULL, NULL},
};

const fm_markers fm_tool_markers[] = {
    {"<tool_call>", "</tool_call>"},
    {"<tool_calls>", "</tool_calls>"},
    {"<TOOLCALL>", "</TOOLCALL>"},
    {"<|tool_call>", "<tool_call|>"},
    {"<seed:tool_call>", "</seed:tool_call>"},
    {"<minimax:tool_call>", "</minimax:tool_call>"},
    {"<|tool_calls_section_begin|>", "<|tool_calls_section_end|>"},
    {"<|open|>tools<|sep|>", "<|close|>tools<|sep|>"},
    {"<|START_ACTION|>", "<|END_ACTION|>"},
    {"<|tool_call_start|>", "<|tool_call_end|>"},
    {"<|tools_prefix|>", "<|tools_suffix|>"},
    {"<function=", "</function>"},
    {"<function name=", "</function>"},
    {u8"<\uff5ctool\u2581calls\u2581begin\uff5c>", NULL},
    {"function_calls>", NULL},
    {"tool_calls>", NULL},
    {"<tool_calls:opensource>", NULL},
    {"[TOOL_CALLS]", NULL},
    {"to=functions.", NULL},
    {"<|python_tag|>", NULL},
    {"<|tool_calls|>", NULL},
    {"<|tool_call|>", NULL},
    {"<|function_call|>", NULL},
    {"<|content_invoke_tool_json|>", NULL},
    {NULL, NULL},
};

const char *const fm_turn_openers[] = {
    "im_start|>assistant\n",
    "assistant<|end_header_id|>",
    "<start_of_turn>model\n",
    "<|turn>model\n",
    "[/INST]",
    "<|assistant|>",
    u8"<\uff5cAssistant\uff5c>",
    "<|start|>assistant",
    "assistant<|im_middle|>",
    "assistant<|im_sep|>",
    "role=\"assistant\"<|sep|>",
    "<|CHATBOT_TOKEN|>",
    "<seed:bos>assistant\n",
    "assistant<|end_of_role|>",
    "<|assistant_start|>",
    "]~b]ai\n",
    "ai name=assistant\n",
    "<role>ASSISTANT</role>",
    "<|begin|>assistant",
    "<SPECIAL_11>Assistant\n",
    "<|Bot|>",
    "assistant<|role_sep|>",
    "<|message_model|>",
    "<|begin_assistant|>",
    NULL,
};
