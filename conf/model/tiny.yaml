# Two random layers with a real tokenizer, for tests.
name: HuggingFaceTB/SmolLM2-135M-Instruct
tiny: true
