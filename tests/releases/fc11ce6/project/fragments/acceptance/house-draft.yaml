house: {thinking_on: {3: 2.5}}
