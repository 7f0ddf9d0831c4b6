// Rewrites a SmolLM model's bfloat16 safetensors as GGUF. conda-forge's llama.cpp has no converter,
// and the usual one needs PyTorch.

const ALIGNMENT = 32;
const TENSOR = { f32: 0, bf16: 30 };
const TOKEN = { normal: 1, control: 3 };
const NAMES = {
  embed_tokens: "token_embd",
  norm: "output_norm",
  input_layernorm: "attn_norm",
  post_attention_layernorm: "ffn_norm",
  q_proj: "attn_q",
  k_proj: "attn_k",
  v_proj: "attn_v",
  o_proj: "attn_output",
  gate_proj: "ffn_gate",
  up_proj: "ffn_up",
  down_proj: "ffn_down",
};

const u32 = (number) => Buffer.from(Uint32Array.of(number).buffer);
const u64 = (number) => Buffer.from(BigUint64Array.of(BigInt(number)).buffer);
const string = (text) => Buffer.concat([u64(Buffer.byteLength(text)), Buffer.from(text)]);
const padding = (length) => Buffer.alloc((ALIGNMENT - (length % ALIGNMENT)) % ALIGNMENT);

const COUNT = { tag: 4, write: u32 };
const INTEGER = { tag: 5, write: u32 };
const REAL = { tag: 6, write: (number) => Buffer.from(Float32Array.of(number).buffer) };
const FLAG = { tag: 7, write: (flag) => Buffer.of(Number(flag)) };
const TEXT = { tag: 8, write: string };
const listOf = ({ tag, write }) => ({
  tag: 9,
  write: (items) => Buffer.concat([u32(tag), u64(items.length), ...items.map(write)]),
});

export function toGguf(config, tokenizer, safetensors) {
  const fields = [...architecture(config), ...vocabulary(config, tokenizer)];
  const tensors = readTensors(safetensors, config);
  const head = [Buffer.from("GGUF"), u32(3), u64(tensors.length), u64(fields.length)];
  for (const [key, type, value] of fields) head.push(string(key), u32(type.tag), type.write(value));
  const body = [];
  let offset = 0;
  for (const { name, shape, type, bytes } of tensors) {
    head.push(string(name), u32(shape.length), ...shape.toReversed().map(u64));
    head.push(u32(type), u64(offset));
    const gap = padding(bytes.length);
    body.push(bytes, gap);
    offset += bytes.length + gap.length;
  }
  const header = Buffer.concat(head);
  return Buffer.concat([header, padding(header.length), ...body]);
}

function architecture(config) {
  return [
    ["general.architecture", TEXT, "llama"],
    ["llama.context_length", COUNT, config.max_position_embeddings],
    ["llama.embedding_length", COUNT, config.hidden_size],
    ["llama.block_count", COUNT, config.num_hidden_layers],
    ["llama.feed_forward_length", COUNT, config.intermediate_size],
    ["llama.attention.head_count", COUNT, config.num_attention_heads],
    ["llama.attention.head_count_kv", COUNT, config.num_key_value_heads],
    ["llama.attention.layer_norm_rms_epsilon", REAL, config.rms_norm_eps],
    ["llama.rope.freq_base", REAL, config.rope_theta],
  ];
}

function vocabulary(config, { model, added_tokens }) {
  const tokens = Object.keys(model.vocab).sort((a, b) => model.vocab[a] - model.vocab[b]);
  const special = new Set(added_tokens.map((token) => token.id));
  const types = tokens.map((_, id) => (special.has(id) ? TOKEN.control : TOKEN.normal));
  return [
    ["tokenizer.ggml.model", TEXT, "gpt2"],
    ["tokenizer.ggml.pre", TEXT, "smollm"],
    ["tokenizer.ggml.tokens", listOf(TEXT), tokens],
    ["tokenizer.ggml.token_type", listOf(INTEGER), types],
    ["tokenizer.ggml.merges", listOf(TEXT), model.merges],
    ["tokenizer.ggml.bos_token_id", COUNT, config.bos_token_id],
    ["tokenizer.ggml.eos_token_id", COUNT, config.eos_token_id],
    ["tokenizer.ggml.add_bos_token", FLAG, false],
  ];
}

function readTensors(file, config) {
  const start = 8 + Number(file.readBigUInt64LE(0));
  const { __metadata__, ...index } = JSON.parse(file.subarray(8, start));
  const headSize = config.hidden_size / config.num_attention_heads;
  return Object.entries(index).map(([key, { shape, data_offsets }]) => {
    const [, layer, part] = key.match(/(?:layers\.(\d+)\.(?:\w+\.)?)?(\w+)\.weight$/);
    const name = `${layer ? `blk.${layer}.` : ""}${NAMES[part]}.weight`;
    const bytes = file.subarray(start + data_offsets[0], start + data_offsets[1]);
    if (shape.length === 1) return { name, shape, type: TENSOR.f32, bytes: widened(bytes) };
    const rotates = part === "q_proj" || part === "k_proj";
    const rows = rotates ? interleaved(bytes, shape[0], headSize) : bytes;
    return { name, shape, type: TENSOR.bf16, bytes: rows };
  });
}

/** A bfloat16 is the upper half of a float32. */
function widened(bytes) {
  const wide = Buffer.alloc(bytes.length * 2);
  for (let at = 0; at < bytes.length; at += 2) bytes.copy(wide, at * 2 + 2, at, at + 2);
  return wide;
}

/** llama.cpp rotates neighbouring rows of a head together; the original pairs its two halves. */
function interleaved(bytes, rowCount, headSize) {
  const rowSize = bytes.length / rowCount;
  const rows = Array.from({ length: rowCount }, (_, row) => {
    const inHead = row % headSize;
    const source = row - inHead + (inHead % 2) * (headSize / 2) + Math.floor(inHead / 2);
    return bytes.subarray(source * rowSize, (source + 1) * rowSize);
  });
  return Buffer.concat(rows);
}
