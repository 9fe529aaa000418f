# How publishers spell things in config.json, in quantization configs and in tensor names.

# Where a multimodal model keeps its language model's config.
nested: [text_config, language_config, llm_config]

# The keys of each size. The first that has a number counts, except that the largest of `positions` does.
sizes:
  layers: [num_hidden_layers, n_layer, n_layers, num_layers]
  hidden: [hidden_size, n_embd, d_model]
  heads: [num_attention_heads, n_head, n_heads]
  kv-heads: [num_key_value_heads, multi_query_group_num]
  head-width: [head_dim]
  vocabulary: [vocab_size]
  linear-heads: [linear_num_value_heads, mamba_num_heads]
  linear-key-heads: [linear_num_key_heads]
  width: [intermediate_size, ffn_hidden_size, ffn_dim, n_inner]
  dense-width: [dense_intermediate_size, intermediate_size_mlp]
  experts: [n_routed_experts, num_local_experts, num_experts, moe_num_experts]
  expert-width: [moe_intermediate_size, expert_ffn_hidden_size, expert_intermediate_size]
  expert-input: [routed_expert_hidden_size, moe_latent_size]
  shared-experts: [n_shared_experts, num_shared_experts]
  shared-width: [shared_expert_intermediate_size, moe_shared_expert_intermediate_size, shared_intermediate_size]
  leading-dense-layers: [first_k_dense_replace, num_dense_layers, moe_layer_start_index]
  sparse-step: [moe_layer_freq, decoder_sparse_step, interleave_moe_layer_step, moe_layer_interval, expert_layer_period]
  window: [sliding_window, sliding_window_size]
  draft-layers: [num_nextn_predict_layers, mtp_num_hidden_layers, num_mtp_modules]
  draft-block: [dspark_block_size]
  positions: [max_position_embeddings, n_positions, max_seq_len, seq_length, model_max_length,
              max_sequence_length, max_seq_length, seq_len]

# Keys that choose the model's code or format.
identity: [architectures, model_type, quantization_config, expert_dtype]

# The keys that show each kind of attention.
attention:
  mla: [kv_lora_rank]
  dsa: [index_topk, dsa_config]
  compressed: [compress_ratios]
  kda: [linear_attn_config]
  linear: [linear_num_value_heads]
  mamba: [mamba_num_heads]

# In a list of each layer's kind, those that have attention with the config's heads.
attention-layers: ["*", attention, full_attention, sliding_attention, chunked_attention, deepseek_sparse_attention]

# Keys which show that layers differ in a way that is not read. The weights of their attention, or of the whole
# layers, are then not counted.
uneven-attention: >-
  (attn|attention)_(layer|idx|type|other|k_eq_v)|layer_group|kv_shared|cross_attention_layers|use_cla|block_types|_per_layer$|hybrid_layer
uneven-layers: block_configs|per_layer_config|num_mem_blocks|num_hidden_groups

# Model types in whose configs the usual keys mean something else.
uncounted-types: [doge, hrm_text, moshi, rembert]

# Activations that have a gate, and so a third matrix; and model types that have one with any activation.
gated: [silu, swiglu, swigluoai, situ]
gated-types: gemma

# What an engine takes an architecture's experts to be when the config has no expert_dtype.
expert-types: {DeepseekV4ForCausalLM: fp4}

# In a quantization config: keys that name a format, keys that give its bits, and keys that are not
# about weights.
format-keys: [quant_method, quant_algo, moe_quant_algo, dtype, store_dtype]
bits-keys: [bits, num_bits, w_bit]
not-weights: 'activation|kv_cache|^(in|out)put_tensors$|^bias$'

# A pattern for a format's name, then its bits and the name in a record. The first that matches counts.
formats:
  nvfp4|modelopt_fp4: {bits: 4, format: nvfp4}
  fp4: {bits: 4, format: mxfp4}
  int4|w4a: {bits: 4, format: int4}
  fp6: {bits: 6, format: mxfp6}
  mxfp8: {bits: 8, format: mxfp8}
  fp8: {bits: 8, format: fp8}
  int8: {bits: 8, format: int8}

# How many weights share a scale in a format, where the config does not say.
scale-groups: {nvfp4: 16, mxfp4: 32}

# Values of quant_method that do not quantize the output layer, unless `lm_head` is true beside them.
plain-head: [fp8, mxfp8, mxfp4, awq, gptq]

# Lists of the modules that are left unquantized, and patterns for those that reach a feed-forward part.
spared-keys: [modules_to_not_convert, ignored_layers, ignore, exclude_modules, exclude]
parts:
  dense: '(mlp|ffn|feed_forward)(\.(gate_up|gate|up|down)_proj|\W*$)'
  experts: '(?<!shared_)experts|(mlp|ffn|moe)\W*$'
  shared: 'shared_experts?(?!_gate|s_gate)|(mlp|ffn|moe)\W*$'

# compressed-tensors also lists patterns, after `re:`. These plainly reach no feed-forward part.
outside-parts: '^[^|]*(lm_head|embed|attn|vis(ion|ual)|norm|router|mtp|gate\$)[^|]*$'

# Modules and tensors that a text-only server need not hold on a GPU.
not-language: 'vis(ion|ual)|audio|image|projector|(^|\.)(mtp|nextn|draft)|engram|ngram|(^|\.)ple[._]'

# Tensors of a decoder layer, with its number; those among them that are no weights; and those outside.
layer-tensors: '(?:^|\.)(?:layers|h|blocks)\.(\d{1,9})\.'
buffers: 'inv_freq$|\.attn\.(masked_)?bias$'
outer-tensors: '(^|\.)(embed_tokens|embed|embeddings|wte|norm)\.weight$'
output-tensors: '(^|\.)(lm_head|head)\.weight$'
