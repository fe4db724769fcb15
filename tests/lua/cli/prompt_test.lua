-- The prompt, on a real terminal: a tmux server of this test's own.
local tap = require "support.tap"

local TMUX = [[cd "$TMPDIR" && LC_ALL=C.UTF-8 tmux -f /dev/null -S tmux.socket ]]

local function tmux(words)
  return (tap.shell(TMUX .. words))
end

-- Waits until the screen holds the pattern, and returns the screen.
local function await(pattern)
  local screen
  for _ = 1, 200 do
    screen = tmux("capture-pane -p"):gsub("%s+$", "")
    if screen:find(pattern) then
      break
    end
    tap.shell("sleep 0.05")
  end
  tap.ok(screen:find(pattern), ("%q is not on the screen:\n%s"):format(pattern, screen))
  return screen
end

-- Types tmux's keys, and waits for the answer.
local function press(keys, pattern)
  tmux("send-keys " .. keys)
  return await(pattern)
end

local function start()
  -- libedit never frees its copies of the name and the help of a function that is added to it.
  tap.file("known-leaks", "leak:wcsdup\n")
  tmux([[new-session -d -x 100 -y 200 'HOME="$TMPDIR" ]]
    .. [[LSAN_OPTIONS="suppressions=$TMPDIR/known-leaks:print_suppressions=0" ]]
    .. [[toise; echo "status $?"; read -r _']])
  await("Ctrl%-D leaves%.\n>$")
end

local _ <close> = setmetatable({}, { __close = function() tmux("kill-server") end })

tap.test("toise is loaded, values are shown, and a statement may take several lines", function()
  start()
  press([['local iris = toise.dataset("iris")' Enter]], '"iris"%)\n>$')
  press("'#iris, iris.class_sizes' Enter", "\n150\n{ 50, 50, 50 }\n>$")
  press("'for i = 1, 2 do' Enter", "\n>>$")
  press("'print(7 * i) end' Enter", "\n7\n14\n>$")
  press("'learner.rgml():fit(iris).report' Enter", "\nstop: converged\n.*cost +gradient.*\n>$")
end)

tap.test("a line can be edited, recalled and completed", function()
  press("'1 + 3' Left Left Left 0 C-a 2 Enter", "\n> 21 0%+ 3\n.*\n>$")
  press("Up C-a Right Right DC Enter", "\n213\n>$")
  press([['#"é水' BSpace '"' Enter]], "\n2\n>$")
  press("'toise.loss.tyl' Tab '()' Enter", "\nloss.tyler{}\n>$")
  press("'iris.x:arg' Tab", "\nargmax  argmin  argsort\n> iris.x:arg$")
  press("C-u 'toise.exper' Tab", "\n> toise.experiment$")
end)

tap.test("an error or Ctrl-C ends the line, and the variables stay", function()
  press("C-c", "experiment.*\n>$")
  press("'toise.eye(0)' Enter", "\ninput:1: eye: [^\n]*\n>$")
  press([['print("looping") while true do end' Enter]], "\nlooping$")
  press("C-c", "\ninterrupted\n>$")
  tap.shell("sleep 1.2") -- A script would have been ended by now.
  press("'learner.knn():fit(iris).inputs' Enter", "\n4\n>$")
end)

tap.test("Ctrl-D leaves with status 0, and the history is there next time", function()
  press("C-d", "status 0$")
  tmux("rename-session first")
  start()
  press("Up", "\n> learner.knn%(%):fit%(iris%).inputs$")
end)

tap.done()
